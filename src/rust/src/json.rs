//! The routines that turn a model into JSON and back.

use crate::fields::{Fields, answer, real_vector, strings};
use crate::model::{Model, export};
use extendr_api::prelude::*;
use rlcs_engine::model::json::{Document, FORMAT, Input};
use rlcs_engine::{Error, Result};

fn owned(texts: Vec<&str>) -> Vec<String> {
    texts.into_iter().map(String::from).collect()
}

/// The encoder has been checked by `Model::new`, apart from its text.
fn inputs(encoder: &Fields) -> Result<Vec<Input>> {
    let (names, kinds) = (encoder.strings("name")?, encoder.strings("kind")?);
    let (cuts, levels) = (encoder.list("cuts")?, encoder.list("levels")?);
    let missing = encoder.integers("missing")?;
    let input = |i: usize| {
        Some(Input {
            name: (*names.get(i)?).into(),
            kind: kinds[i].into(),
            cuts: cuts[i].as_real_slice()?.to_vec(),
            levels: owned(strings(&levels[i])?),
            missing: missing[i] == 1,
        })
    };
    let inputs: Option<_> = (0..kinds.len()).map(input).collect();
    inputs.ok_or_else(|| Error::Damaged("a variable's name or levels are not text".into()))
}

#[extendr]
fn engine_write_json(model: Robj, schema: Robj, rows: f64) -> List {
    answer(|| {
        let (population, schema) = (Model::new(&model)?.population()?, Fields::new(&schema)?);
        let document = Document {
            format: FORMAT,
            kind: schema.string("kind")?.into(),
            outcome: schema.string("outcome")?.into(),
            labels: owned(schema.strings("labels")?),
            label_type: schema.string("label_type")?.into(),
            rows: rows as u32,
            senses: schema.string("senses")?.into(),
            inputs: inputs(&Fields::new(&model)?.part("encoder")?)?,
            population,
        };
        Ok(Raw::from_bytes(document.write()?.as_bytes()))
    })
}

#[extendr]
fn engine_read_json(json: &[u8]) -> List {
    answer(|| {
        let document = Document::read(json)?;
        let inputs = document.inputs.iter();
        let encoder = list!(
            name = Strings::from_values(inputs.clone().map(|input| &input.name)),
            kind = Strings::from_values(inputs.clone().map(|input| &input.kind)),
            cuts = List::from_values(inputs.clone().map(|input| real_vector(input.cuts.clone()))),
            levels = List::from_values(inputs.clone().map(|i| Strings::from_values(&i.levels))),
            missing = inputs.map(|input| input.missing).collect::<Vec<_>>()
        );
        Ok(list!(
            kind = document.kind,
            outcome = document.outcome,
            labels = Strings::from_values(&document.labels),
            label_type = document.label_type,
            senses = document.senses,
            encoder = encoder,
            rows = f64::from(document.rows),
            found = export(&document.population)
        ))
    })
}

extendr_module! {
    mod json;
    fn engine_write_json;
    fn engine_read_json;
}
