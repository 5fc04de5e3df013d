//! One named value of a row, as the columns that it sets.

use std::collections::HashMap;
use std::sync::OnceLock;

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString, PyTuple};
use shortlist_core::base::{MAX_TEXT_BYTES, MAX_VALUE};
use shortlist_core::hash::token_column;
use shortlist_core::input::{Features, Hashed, Kind, Schema, for_each_word};
use shortlist_core::learner::options::Missing;
use shortlist_core::{Id, ensure, quoted};

use super::ids::short_text;
use super::scalars::{as_real, is_bool};
use super::{is_set, push};
use crate::errors::{Outcome, wrong_type, wrong_value};
use crate::results::check_room;

pub type Entries = Vec<(u32, f64)>;

/// The names of numbers that a hashed learner keeps, to say which one a column stands for.
const KEPT_NAMES: usize = 512;

pub struct Encoder {
    missing: Missing,
    /// The column of a feature's id, by its loose spelling.
    ids: HashMap<(usize, Id), u32>,
    names: Vec<OnceLock<(u32, Box<str>)>>,
}

impl Encoder {
    pub fn new(features: &Features, missing: Missing) -> Self {
        let (mut ids, mut names) = (HashMap::new(), Vec::new());
        match features {
            Features::Hashed(_) => names.resize_with(KEPT_NAMES, OnceLock::new),
            Features::Named(schema) => {
                for (feature, column) in schema.columns().iter().enumerate() {
                    let Kind::Categories { listed, ids: true } = &column.kind else { continue };
                    for (id, column) in listed
                        .iter()
                        .filter_map(|id| Some((id, schema.category(feature, id.clone())?)))
                    {
                        ids.entry((feature, loosely(id))).or_insert(column);
                    }
                }
            }
            Features::Count(_) | Features::Grown(_) => {}
        }
        Self { missing, ids, names }
    }

    /// The name of a number that was hashed to this column, if one is remembered.
    pub fn hashed_name(&self, column: u32) -> Option<&str> {
        let mut kept = self.places(column).filter_map(OnceLock::get);
        kept.find(|name| name.0 == column).map(|name| &*name.1)
    }

    /// Where a column's name may be kept.
    fn places(&self, column: u32) -> impl Iterator<Item = &OnceLock<(u32, Box<str>)>> {
        (0..4).filter_map(move |i| self.names.get((column as usize + i) % KEPT_NAMES))
    }

    /// A number adds to its name's column, and each string is the token `name=value`.
    pub fn hash(
        &self,
        hashed: &Hashed,
        name: &str,
        value: &Bound<PyAny>,
        entries: &mut Entries,
    ) -> Outcome<()> {
        let what = || format!("x[{}]", quoted(name));
        let column = |token: &dyn std::fmt::Display| {
            token_column(&format!("{name}={token}"), hashed.buckets)
        };
        if hashed.text.iter().any(|text| text == name) {
            return words(value, what, |word| push(entries, (column(&word), 1.0)));
        }
        if hashed.ids.iter().any(|id| id == name) {
            return each_id(value, what, |id| push(entries, (column(id), 1.0)));
        }
        let is_token = value.is_instance_of::<PyString>() || is_collection(value);
        if is_token && !hashed.spelt.iter().any(|spelt| spelt.0 == name) {
            each_value(value, |value| {
                push(entries, (column(&token("a token in x", value)?), 1.0))
            })?;
            check_room(entries.len())?;
        } else if self.missing == Missing::Mean || !is_null(value) {
            let number = number(value, what)?;
            ensure!(
                number.abs() <= MAX_VALUE || (number.is_nan() && self.missing == Missing::Mean),
                "{} is {number:?}: values must be finite and within ±1e30, and NaN needs missing=\"mean\"",
                what()
            );
            let column = token_column(name, hashed.buckets);
            if number != 1.0 && name.len() <= 256 {
                let mut places = self.places(column);
                let _ = places.any(|place| place.get_or_init(|| (column, name.into())).0 == column);
            }
            entries.push((column, number));
        }
        Ok(())
    }

    /// Whether a row holds the columns that a schema once had, when it has since had as many names.
    #[cold]
    pub fn is_encoded(&self, schema: &Schema, values: &[Bound<PyAny>]) -> Outcome<bool> {
        let as_number = |value| as_real(value).or_else(|| is_null(value).then_some(f64::NAN));
        let Some(numbers) = values.iter().map(as_number).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let takes_numbers = |kind: &Kind| match kind {
            Kind::Number => true,
            Kind::Categories { listed, ids } => {
                *ids || listed.iter().any(|id| matches!(id, Id::Int(_)))
            }
            Kind::Text(_) => false,
        };
        if schema
            .columns()
            .iter()
            .zip(&numbers)
            .any(|(it, x)| !x.is_nan() && !takes_numbers(&it.kind))
        {
            return Ok(true);
        }
        let could_be_column = |(column, &x): (usize, &f64)| match schema.column_at(column).kind {
            Kind::Number => true,
            Kind::Categories { .. } => x == 0.0 || x == 1.0,
            Kind::Text(_) => !x.is_nan(),
        };
        if !numbers.iter().enumerate().all(could_be_column) {
            return Ok(false);
        }
        let mut unmatched = Vec::new();
        for (feature, value) in values.iter().enumerate() {
            self.named(schema, feature, value, &mut Vec::new(), &mut unmatched)?;
        }
        ensure!(
            !unmatched.is_empty(),
            "x has {} values, which could be one for each name, or the columns from before an addition: give a dict, a table with names or a sparse row",
            values.len()
        );
        Ok(true)
    }

    /// A null, or a category that is not listed, sets no column. The second puts the feature in
    /// `unmatched`.
    pub fn named(
        &self,
        schema: &Schema,
        feature: usize,
        value: &Bound<PyAny>,
        entries: &mut Entries,
        unmatched: &mut Vec<u32>,
    ) -> Outcome<()> {
        let (column, start) = (&schema.columns()[feature], schema.start(feature));
        let what = || format!("the feature {}", quoted(&column.name));
        match column.kind {
            Kind::Number => push(entries, (start, number(value, what)?)),
            Kind::Text(buckets) => {
                words(value, what, |word| push(entries, (start + token_column(word, buckets), 1.0)))
            }
            Kind::Categories { ids, .. } => {
                let (mut set, mut all_match) = (Vec::new(), true);
                let mut note = |id: Option<Id>| {
                    let found = id.and_then(|id| {
                        let loose = || self.ids.get(&(feature, loosely(&id))).copied();
                        schema.category(feature, id.clone()).or_else(|| ids.then(loose)?)
                    });
                    all_match &= found.is_some();
                    found.map_or(Ok(()), |column| push(&mut set, column))
                };
                // A category may look like a printed list, as `[18, 25]` does.
                let is_listed = || {
                    let id = category(value, what).ok().flatten();
                    id.is_some_and(|id| schema.category(feature, id).is_some())
                };
                if ids && (is_collection(value) || !is_listed()) {
                    each_name(value, what, |id| note(Some(id)))?;
                } else {
                    each_value(value, |value| {
                        if is_missing(value) { Ok(()) } else { note(category(value, what)?) }
                    })?;
                }
                if !all_match {
                    push(unmatched, feature as u32)?;
                }
                set.sort_unstable();
                set.dedup();
                set.into_iter().try_for_each(|column| push(entries, (column, 1.0)))
            }
        }
    }
}

/// The whole number that an id is, or that a table reader would take it for.
fn spelled_number(id: &Id) -> Option<i64> {
    match id {
        Id::Int(number) => Some(*number),
        Id::Str(text) => text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse().ok(),
    }
}

/// One spelling for all that a table reader takes for the same category.
fn loosely(id: &Id) -> Id {
    let Id::Str(text) = id else { return id.clone() };
    if let Some(number) = spelled_number(id) {
        return Id::Int(number);
    }
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let fraction = words.contains('.').then(|| words.parse::<f64>().ok()).flatten();
    Id::Str(fraction.map_or_else(|| words.trim_end_matches('.').into(), |x| x.to_string().into()))
}

/// Visits the ids in a value, as a hashed learner spells them.
pub fn each_id(
    value: &Bound<PyAny>,
    what: impl Fn() -> String + Copy,
    mut visit: impl FnMut(&dyn std::fmt::Display) -> Outcome<()>,
) -> Outcome<()> {
    each_name(value, what, |id| match (spelled_number(&id), &id) {
        (None, Id::Str(text)) => visit(&text.trim()),
        (number, _) => visit(&number.unwrap_or_default()),
    })
}

/// The names in a printed list; or the string, if it is none.
fn printed_names<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    text.py().import("shortlist._file_rows")?.call_method1("printed_names", (text,))
}

/// Visits the names in a value of a file's column, as any reader of that file may hand it over.
fn each_name(
    value: &Bound<PyAny>,
    what: impl Fn() -> String + Copy,
    mut visit: impl FnMut(Id) -> Outcome<()>,
) -> Outcome<()> {
    let text = value.cast::<PyString>().ok().and_then(|text| text.to_str().ok());
    let list = text
        .filter(|text| text.trim_end().ends_with([']', '}', ')']))
        .map(|_| printed_names(value))
        .transpose()?;
    each_value(list.as_ref().unwrap_or(value), |value| match category(value, what)? {
        Some(id) => visit(id),
        // A fraction, or a whole number too long for an id, is known by its digits.
        None if value.is_instance_of::<PyInt>() || as_real(value).is_some_and(f64::is_finite) => {
            visit(Id::Str(value.str()?.to_str()?.into()))
        }
        None => Ok(()),
    })
}

/// The column that a key such as `region=north` or `text#17` names, as `datasets.load` does.
pub fn encoded_column(schema: &Schema, key: &str) -> Option<u32> {
    key.match_indices(['=', '#']).find_map(|(at, mark)| {
        let (feature, part) = (schema.find(&key[..at])?, &key[at + 1..]);
        match (&schema.columns()[feature].kind, mark) {
            (Kind::Categories { .. }, "=") => schema.category(feature, Id::Str(part.into())),
            (Kind::Text(buckets), "#") => {
                let bucket = part.parse().ok().filter(|&bucket: &u32| (bucket as usize) < *buckets);
                Some(schema.start(feature) + bucket?)
            }
            _ => None,
        }
    })
}

/// Whether a model that was trained on a file has a string where that file had numbers, or a name
/// that its reader may have tidied.
pub fn may_be_misread(hashed: &Hashed, key: &Bound<PyAny>, value: &Bound<PyAny>) -> bool {
    let is_tidy = |key: &str| {
        key.split(' ').all(|word| !word.is_empty() && word.bytes().all(|c| c.is_ascii_graphic()))
            || hashed.spelt.iter().any(|spelt| spelt.0 == key)
    };
    let mut recorded = hashed.ids.iter().chain(&hashed.text);
    hashed.is_from_a_file()
        && key.extract().is_ok_and(|key: &str| {
            (value.is_instance_of::<PyString>() || !is_tidy(key))
                && recorded.all(|name| name != key)
        })
}

/// Visits a value, or each value of a list.
pub fn each_value(
    value: &Bound<PyAny>,
    mut visit: impl FnMut(&Bound<PyAny>) -> Outcome<()>,
) -> Outcome<()> {
    if value.is_instance_of::<PyString>() || !is_collection(value) {
        return visit(value);
    }
    value.try_iter()?.try_for_each(|item| visit(&item?))
}

/// Visits the words of a text, or of each text in a list.
pub fn words(
    value: &Bound<PyAny>,
    what: impl Fn() -> String,
    mut visit: impl FnMut(&str) -> Outcome<()>,
) -> Outcome<()> {
    if let Ok(text) = value.cast::<PyString>() {
        check_room(text.len()?)?;
        let text =
            text.to_str().map_err(|_| wrong_value(&what(), value, "it must be valid Unicode"))?;
        // The keys and escapes of a printed list are no words.
        let is_printed = text.starts_with('[') && text.ends_with(']') && text.contains(['{', '\\']);
        if is_printed && let Ok(names) = printed_names(value)?.extract::<Vec<String>>() {
            return names.iter().try_for_each(|name| for_each_word(name, &mut visit));
        }
        return for_each_word(text, visit);
    }
    if is_missing(value) {
        return Ok(());
    }
    let right = "text must be a str, or a list of words";
    each_value(value, |word| match word.cast::<PyString>() {
        Ok(word) => for_each_word(short_text(&what, word)?, &mut visit),
        Err(_) => Err(wrong_type(&what(), word, right)),
    })
}

/// `None` for a null, and for what can be in no list.
fn category(value: &Bound<PyAny>, what: impl Fn() -> String) -> Outcome<Option<Id>> {
    if let Ok(text) = value.cast::<PyString>() {
        let text = (text.len()? <= MAX_TEXT_BYTES).then(|| text.to_str().ok()).flatten();
        return Ok(text.map(|text| Id::Str(text.into())));
    }
    if is_bool(value) {
        return Ok(Some(Id::Int(value.is_truthy()?.into())));
    }
    if let Ok(whole) = value.extract() {
        return Ok(Some(Id::Int(whole)));
    }
    match as_real(value) {
        // Whole numbers come as floats from a column that also has nulls.
        Some(x) => Ok((x.fract() == 0.0 && x.abs() < 9e18).then_some(Id::Int(x as i64))),
        None if is_null(value) => Ok(None),
        None => Err(wrong_type(&what(), value, "a category must be a str or an int")),
    }
}

pub fn token<'a>(what: &str, value: &'a Bound<PyAny>) -> Outcome<&'a str> {
    let text = value
        .cast::<PyString>()
        .map_err(|_| wrong_type(what, value, "with Hashed it must be a str"))?;
    short_text(|| what.into(), text)
}

fn is_collection(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyList>()
        || value.is_instance_of::<PyTuple>()
        || is_set(value)
        || value.cast::<PyUntypedArray>().is_ok_and(|array| array.ndim() > 0)
}

/// `None`, or the NA of pandas.
fn is_null(value: &Bound<PyAny>) -> bool {
    value.is_none() || value.get_type().name().is_ok_and(|name| name == "NAType")
}

pub fn is_missing(value: &Bound<PyAny>) -> bool {
    !value.is_instance_of::<PyString>()
        && (is_null(value) || as_real(value).is_some_and(f64::is_nan))
}

/// A feature's value; NaN if it is missing.
#[inline]
pub fn number(value: &Bound<PyAny>, what: impl Fn() -> String) -> Outcome<f64> {
    if let Some(number) = as_real(value).or_else(|| is_null(value).then_some(f64::NAN)) {
        return Ok(number);
    }
    ensure!(
        !is_collection(value),
        "{} is a sequence, so x has the wrong shape: it must be a single row",
        what()
    );
    Err(wrong_type(&what(), value, "it must be a number"))
}
