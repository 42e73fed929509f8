//! A model as JSON. `inst/model-format.md` describes the format.

use crate::data::condition::bit_of;
use crate::data::encoder::{Encoder, Scale, Variable};
use crate::model::population::Population;
use crate::runtime::error::{Error, Result, ensure};
use serde::{Deserialize, Serialize};

pub const FORMAT: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    pub kind: String,
    pub cuts: Vec<f64>,
    pub levels: Vec<String>,
    pub missing: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub format: u64,
    pub kind: String,
    pub outcome: String,
    pub labels: Vec<String>,
    /// The R type in which a world takes its actions.
    pub label_type: String,
    pub rows: u32,
    /// For a policy of a built-in world, its game.
    pub senses: String,
    pub inputs: Vec<Input>,
    pub population: Population,
}

/// How a column of R's type `kind` is encoded. Two levels need only one bit.
pub fn variable(kind: &str, cuts: &[f64], levels: usize, missing: bool) -> Result<Variable> {
    let scale = match kind {
        "number" | "date" | "time" | "duration" | "ordered" | "logical" | "bit" => {
            Scale::Cuts(cuts.to_vec())
        }
        "factor" | "padded" if levels == 2 => Scale::Cuts(vec![1.0]),
        "factor" | "padded" => Scale::Levels(levels),
        _ => return Err(Error::Damaged("a variable has an unknown type".into())),
    };
    Ok(Variable { scale, missing })
}

/// Checks all that the vote relies on.
#[inline]
pub fn check_rule(
    literals: &[u32],
    action: usize,
    weight: f64,
    width: usize,
    actions: usize,
) -> Result<()> {
    let in_range = literals.last().is_none_or(|&last| (bit_of(last) as usize) < width);
    ensure(
        in_range && literals.is_sorted_by(|a, b| a < b),
        "a condition does not fit the variables",
    )?;
    ensure(action < actions, "a rule has an unknown action")?;
    ensure(weight.is_finite(), "a rule's weight is not a number")
}

impl Document {
    pub fn write(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| Error::Damaged(error.to_string()))
    }

    pub fn read(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        // Windows editors put a byte order mark first.
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        let damaged =
            |error: serde_json::Error| Error::Damaged(error.to_string().escape_debug().to_string());
        let Header { format } = serde_json::from_slice(json).map_err(damaged)?;
        if format > FORMAT {
            return Err(Error::NewerFormat(format));
        }
        let document: Self = serde_json::from_slice(json).map_err(damaged)?;
        let variables =
            document.inputs.iter().map(|i| variable(&i.kind, &i.cuts, i.levels.len(), i.missing));
        let width = Encoder::new(variables.collect::<Result<_>>()?)?.width();
        let Population { rules, baseline, .. } = &document.population;
        for rule in rules {
            check_rule(&rule.condition, rule.action, rule.weight, width, baseline.len())?;
        }
        let names = document.inputs.iter().flat_map(|i| i.levels.iter().chain([&i.name]));
        let own = [&document.kind, &document.outcome, &document.label_type, &document.senses];
        let has_nul = names.chain(&document.labels).chain(own).any(|text| text.contains('\0'));
        ensure(!has_nul, "a name holds a NUL character")?;
        Ok(document)
    }
}
