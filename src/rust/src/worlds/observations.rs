//! Reads what `get_agent_env()` of a world in R returns: a string of bits, or named values.

use crate::fields::{Fields, elements, integers, real_vector, strings, texts};
use extendr_api::prelude::*;
use rlcs_engine::Variable;
use std::collections::HashMap;

/// More levels than this are identifiers, from which no policy can be learned.
const MOST_LEVELS: usize = 10_000;

/// What the world should have returned.
pub type Expected = String;

enum Value<'a> {
    Missing,
    Number(f64),
    Flag(bool),
    Text { label: &'a str, ordered: bool },
}

fn text_at(strings: &Robj, place: usize, ordered: bool) -> Option<Value<'_>> {
    let label = *strings.as_str_vector()?.get(place)?;
    if label.is_na() || label.trim_matches(' ').is_empty() {
        return Some(Value::Missing);
    }
    let label = std::str::from_utf8(label.as_bytes()).ok()?.trim_matches(' ');
    Some(Value::Text { label, ordered })
}

/// Element `place` of an atomic vector, which may be a factor with these `levels`.
fn value_at<'a>(vector: &'a Robj, place: usize, levels: Option<&'a Robj>) -> Option<Value<'a>> {
    if let Some(numbers) = vector.as_real_slice() {
        return numbers
            .get(place)
            .map(|&x| if x.is_nan() { Value::Missing } else { Value::Number(x) });
    }
    let Some(whole) = integers(vector) else { return text_at(vector, place, false) };
    match (*whole.get(place)?, levels) {
        (i32::MIN, _) => Some(Value::Missing),
        (code, Some(levels)) => {
            text_at(levels, (code as usize).wrapping_sub(1), vector.inherits("ordered"))
        }
        (flag, None) if vector.is_logical() => Some(Value::Flag(flag != 0)),
        (number, None) => Some(Value::Number(f64::from(number))),
    }
}

/// One named observation, and what has been seen of it.
struct Slot {
    name: String,
    /// As in `inst/model-format.md`. It is `empty` until a value has been seen.
    kind: String,
    levels: Vec<String>,
    codes: HashMap<String, usize>,
    missing: bool,
    low: f64,
    high: f64,
}

impl Slot {
    /// The value as the engine reads it. A new level is added if `learning`, and else is missing.
    fn read(&mut self, value: Value, learning: bool) -> Result<f64, Expected> {
        if self.kind == "empty" && learning {
            self.kind = match value {
                Value::Missing => "empty",
                Value::Number(_) => "number",
                Value::Flag(_) => "logical",
                Value::Text { ordered: true, .. } => "ordered",
                Value::Text { .. } => "factor",
            }
            .into();
        }
        let number = match (value, self.kind.as_str()) {
            (Value::Missing, _) => f64::NAN,
            (_, "empty") => 0.0,
            (Value::Number(x), "number") | (Value::Number(x @ (0.0 | 1.0)), "logical") => x,
            (Value::Flag(flag), "number" | "logical") => f64::from(flag),
            (Value::Text { label, .. }, "factor" | "ordered") => match self.codes.get(label) {
                Some(&code) => code as f64,
                None if !learning => f64::NAN,
                None if self.levels.len() >= MOST_LEVELS => {
                    return Err(format!(
                        "at most {MOST_LEVELS} different texts as {:?}",
                        self.name
                    ));
                }
                None => {
                    self.levels.push(label.into());
                    self.codes.insert(label.into(), self.levels.len());
                    self.levels.len() as f64
                }
            },
            (_, "number") => return Err(format!("a number as {:?}", self.name)),
            (_, "logical") => return Err(format!("TRUE or FALSE as {:?}", self.name)),
            _ => return Err(format!("text or a factor as {:?}", self.name)),
        };
        self.missing |= number.is_nan();
        if number.is_finite() {
            (self.low, self.high) = (self.low.min(number), self.high.max(number));
        }
        Ok(number)
    }
}

pub struct Observations {
    slots: Vec<Slot>,
    learning: bool,
}

impl Observations {
    pub fn new(encoder: &Fields, learning: bool) -> rlcs_engine::Result<Self> {
        let (names, kinds) = (encoder.strings("name")?, encoder.strings("kind")?);
        let slot = |((name, kind), levels): ((&str, &str), &Robj)| {
            let levels: Vec<String> =
                strings(levels).into_iter().flatten().map(Into::into).collect();
            let (name, kind, codes) =
                (name.into(), kind.into(), levels.iter().cloned().zip(1..).collect());
            Slot { name, kind, levels, codes, missing: false, low: f64::NAN, high: f64::NAN }
        };
        let slots: Vec<_> =
            names.into_iter().zip(kinds).zip(encoder.list("levels")?).map(slot).collect();
        rlcs_engine::ensure(!slots.is_empty(), "it has no variables")?;
        Ok(Self { slots, learning })
    }

    pub fn variables(&self) -> Vec<Variable> {
        let variable = |slot: &Slot| Variable::of_kind(&slot.kind, slot.levels.len());
        self.slots.iter().map(|slot| variable(slot).unwrap_or(Variable::Number)).collect()
    }

    pub fn read(&mut self, seen: &Robj, state: &mut Vec<f64>) -> Result<(), Expected> {
        state.clear();
        if self.slots[0].kind == "bit" {
            self.read_bits(seen, state)
        } else {
            self.read_named(seen, state)
        }
    }

    fn read_bits(&self, seen: &Robj, state: &mut Vec<f64>) -> Result<(), Expected> {
        let width = self.slots.len();
        match texts(seen).as_deref() {
            Some([text]) if text.len() == width && text.iter().all(|c| c | 1 == b'1') => {
                state.extend(text.iter().map(|&c| f64::from(c & 1)));
                Ok(())
            }
            _ => Err(format!("one string of {width} zeros and ones")),
        }
    }

    fn read_named(&mut self, seen: &Robj, state: &mut Vec<f64>) -> Result<(), Expected> {
        let (names, list) =
            (seen.names().into_iter().flatten().collect::<Vec<_>>(), elements(seen));
        if names.len() != self.slots.len() {
            return Err(format!("{} named values", self.slots.len()));
        }
        for (usual, slot) in self.slots.iter_mut().enumerate() {
            let mut places = [usual].into_iter().chain(0..names.len());
            let one = || format!("one number, text, factor or logical named {:?}", slot.name);
            let place = places.find(|&place| names[place] == slot.name).ok_or_else(one)?;
            let (vector, place) = list.map_or((seen, place), |list| (&list[place], 0));
            let levels = if vector.is_factor() { vector.get_attrib("levels") } else { None };
            let value = value_at(vector, place, levels.as_ref());
            let value = value.filter(|_| list.is_none() || vector.len() == 1).ok_or_else(one)?;
            state.push(slot.read(value, self.learning)?);
        }
        Ok(())
    }

    /// The fields of R's encoder that reading has found out.
    pub fn export(&self) -> Robj {
        let slots = self.slots.iter();
        let bound = |x: f64| if x.is_nan() { f64::na() } else { x };
        list!(
            kind = Strings::from_values(slots.clone().map(|slot| &slot.kind)),
            levels =
                List::from_values(slots.clone().map(|slot| Strings::from_values(&slot.levels))),
            missing = slots.clone().map(|slot| slot.missing).collect::<Vec<_>>(),
            low = real_vector(slots.clone().map(|slot| bound(slot.low))),
            high = real_vector(slots.map(|slot| bound(slot.high)))
        )
        .into()
    }
}
