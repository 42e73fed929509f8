//! A model as JSON. `inst/model-format.md` describes the format.

use super::format_1::{OldInput, upgrade_conditions};
use super::population::Population;
use super::predict::Predictor;
use super::rule::Rule;
use super::term::Term;
use crate::data::column::Variable;
use crate::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

pub const FORMAT: u64 = 2;

/// How a variable is read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    pub kind: String,
    pub levels: Vec<String>,
    /// Whether some training row lacked it.
    pub missing: bool,
    /// What a gap counts as, unless `missing`.
    pub typical: Option<f64>,
    /// The range of its finite values in training.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// How its text is read.
    pub format: String,
    /// Other spellings, each with its level from 1, or 0 for a gap.
    pub aliases: Vec<(String, u32)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document<I = Input> {
    pub format: u64,
    pub kind: String,
    pub outcome: String,
    pub labels: Vec<String>,
    /// The R type in which a world takes its actions.
    pub label_type: String,
    pub rows: u32,
    /// For a policy of a built-in world, its game.
    pub senses: String,
    pub inputs: Vec<I>,
    #[serde(default)]
    pub terms: Vec<Term>,
    pub population: Population,
}

impl From<OldInput> for Input {
    fn from(OldInput { name, kind, cuts, levels, missing }: OldInput) -> Self {
        // Of a logical without cuts, only its presence was read.
        let kind = if kind == "logical" && cuts.is_empty() { "empty".into() } else { kind };
        Self { name, kind, levels, missing, ..Self::default() }
    }
}

impl Input {
    /// Whether its aliases and its typical value are among its levels.
    pub fn is_sound(&self) -> bool {
        let count = self.levels.len();
        let is_level = |x: f64| x.fract() == 0.0 && (1.0..=count as f64).contains(&x);
        self.aliases.iter().all(|alias| alias.1 as usize <= count)
            && (count == 0 || self.typical.is_none_or(is_level))
    }
}

fn damaged(error: serde_json::Error) -> Error {
    Error::Damaged(error.to_string().escape_debug().to_string())
}

impl Document {
    pub fn write(&self) -> Result<String> {
        serde_json::to_string(self).map_err(damaged)
    }

    /// Reads this format or an earlier one.
    pub fn read(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        // Windows editors put a byte order mark first.
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let document = match serde_json::from_slice(json).map_err(damaged)? {
            Header { format: 0 } => return Err(Error::Damaged("its format is not known".into())),
            Header { format: 1 } => Self::upgrade(serde_json::from_slice(json).map_err(damaged)?)?,
            Header { format: FORMAT } => serde_json::from_slice(json).map_err(damaged)?,
            Header { format } => return Err(Error::NewerFormat(format)),
        };
        document.check().map(|()| document)
    }

    fn upgrade(old: Document<OldInput>) -> Result<Self> {
        let model = upgrade_conditions(&old.kind, &old.inputs, old.population)?;
        Ok(Self {
            format: FORMAT,
            kind: old.kind,
            outcome: old.outcome,
            labels: old.labels,
            label_type: old.label_type,
            rows: old.rows,
            senses: old.senses,
            inputs: old.inputs.into_iter().map(Input::from).collect(),
            terms: model.terms,
            population: model.population,
        })
    }

    fn check(&self) -> Result<()> {
        let variables = self.inputs.iter().map(|i| Variable::of_kind(&i.kind, i.levels.len()));
        let votes = self.population.rules.iter().map(Rule::vote).collect();
        Predictor { terms: &self.terms, votes, baseline: &self.population.baseline }
            .check(&variables.collect::<Result<Vec<_>>>()?)?;
        ensure(self.inputs.iter().all(Input::is_sound), "a variable has an unknown level")?;
        let names = self.inputs.iter().flat_map(|input| {
            let aliases = input.aliases.iter().map(|alias| &alias.0);
            input.levels.iter().chain(aliases).chain([&input.name, &input.format])
        });
        let own = [&self.kind, &self.outcome, &self.label_type, &self.senses];
        let has_nul = names.chain(&self.labels).chain(own).any(|text| text.contains('\0'));
        ensure(!has_nul, "a name holds a NUL character")
    }
}
