//! Reads R lists without copying them, and builds the values that go back.

use extendr_api::prelude::*;
use rlcs_engine::{Error, Result};

/// A named R list. R checks what users pass, so a field that is wrong here was edited by hand.
pub struct Fields<'a> {
    names: Vec<&'a str>,
    values: &'a [Robj],
}

fn wrong(name: &str) -> Error {
    Error::Damaged(format!("`{name}` is missing or of the wrong type"))
}

/// The elements of an R list, which keeps them alive.
pub fn elements(list: &Robj) -> Option<&[Robj]> {
    let list = list.as_list()?;
    if list.is_empty() {
        return Some(&[]);
    }
    // SAFETY: the slice is R's memory, not the wrapper's, and lives as long as the argument.
    Some(unsafe { &*std::ptr::from_ref(list.as_slice()) })
}

/// The bytes of each string; NA reads as `NA`.
pub fn texts(strings: &Robj) -> Option<Vec<&[u8]>> {
    let strings = Strings::try_from(strings).ok()?;
    let all: &[Rstr] = if strings.is_empty() { &[] } else { strings.as_slice() };
    Some(all.iter().map(|text| AsRef::<str>::as_ref(text).as_bytes()).collect())
}

impl<'a> Fields<'a> {
    pub fn new(list: &'a Robj) -> Result<Self> {
        let values = elements(list).ok_or_else(|| wrong("list"))?;
        Ok(Self { names: list.names().into_iter().flatten().collect(), values })
    }

    /// `None` for NULL too.
    pub fn optional(&self, name: &str) -> Option<&'a Robj> {
        let place = self.names.iter().position(|&own| own == name)?;
        self.values.get(place).filter(|value| !value.is_null())
    }

    fn read<T>(&self, name: &str, convert: impl FnOnce(&'a Robj) -> Option<T>) -> Result<T> {
        self.optional(name).and_then(convert).ok_or_else(|| wrong(name))
    }

    pub fn get(&self, name: &str) -> Result<&'a Robj> {
        self.read(name, Some)
    }

    pub fn part(&self, name: &str) -> Result<Self> {
        Self::new(self.get(name)?)
    }

    pub fn list(&self, name: &str) -> Result<&'a [Robj]> {
        self.read(name, elements)
    }

    pub fn reals(&self, name: &str) -> Result<&'a [f64]> {
        self.read(name, Robj::as_real_slice)
    }

    /// Integers or logicals.
    pub fn integers(&self, name: &str) -> Result<&'a [i32]> {
        self.read(name, integers)
    }

    pub fn strings(&self, name: &str) -> Result<Vec<&'a str>> {
        self.read(name, strings)
    }

    pub fn string(&self, name: &str) -> Result<&'a str> {
        self.read(name, |value| strings(value)?.first().copied())
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.read(name, number)
    }

    /// Infinity reads as the largest count.
    pub fn count(&self, name: &str) -> Result<usize> {
        self.number(name).map(|number| number as usize)
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        self.read(name, Robj::as_bool)
    }
}

pub fn strings(values: &Robj) -> Option<Vec<&str>> {
    texts(values)?.into_iter().map(|text| std::str::from_utf8(text).ok()).collect()
}

/// One number that is not NA.
pub fn number(value: &Robj) -> Option<f64> {
    value.as_real().or_else(|| value.as_integer().map(f64::from))
}

pub fn integers(values: &Robj) -> Option<&[i32]> {
    // SAFETY: `Rbool` is a transparent wrapper of the `i32` that R stores.
    let plain =
        |flags: &[Rbool]| unsafe { std::slice::from_raw_parts(flags.as_ptr().cast(), flags.len()) };
    values.as_integer_slice().or_else(|| values.as_logical_slice().map(plain))
}

/// An R integer vector.
pub fn integer_vector<T: TryInto<i32>>(values: impl IntoIterator<Item = T>) -> Robj {
    values.into_iter().map(|value| value.try_into().unwrap_or(i32::MAX)).collect::<Vec<_>>().into()
}

pub fn real_vector(values: impl IntoIterator<Item = f64>) -> Robj {
    values.into_iter().collect::<Vec<_>>().into()
}

/// An R double vector with NA for `None`.
pub fn optional_reals(values: impl IntoIterator<Item = Option<f64>>) -> Robj {
    real_vector(values.into_iter().map(|value| value.unwrap_or_else(f64::na)))
}

/// A failure as data, for R to raise: extendr would use its text as a printf format.
pub fn failure(error: &Error) -> Robj {
    let class = match error {
        Error::Interrupted => "jump",
        Error::TooLarge { .. } | Error::OutOfMemory => "size",
        Error::Damaged(_) => "model",
        Error::NewerFormat(_) => "format",
        Error::Input(_) => "data",
    };
    list!(class = class, message = error.to_string()).into()
}

/// What every routine returns: a list of `value` or of `failure`.
pub fn answer<T: Into<Robj>>(work: impl FnOnce() -> Result<T>) -> List {
    match work() {
        Ok(value) => list!(value = value.into()),
        Err(error) => list!(failure = failure(&error)),
    }
}
