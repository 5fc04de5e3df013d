//! The arguments `pin`, `values`, `groups` and `max_per_group`.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString, PyTuple};
use shortlist_core::learner::PerRow;
use shortlist_core::policy::{ByLabel, Rules};
use shortlist_core::{Id, ensure};

use super::encode::is_missing;
use super::request::{Argument, each_batch_item};
use super::scalars::{as_real, count, optional};
use super::{each_item, ids, push};
use crate::errors::{Outcome, wrong_type};

#[derive(Clone, Copy)]
pub struct RuleArguments<'a, 'py> {
    pub pin: Argument<'a, 'py>,
    pub values: Argument<'a, 'py>,
    pub groups: Argument<'a, 'py>,
    pub max_per_group: Argument<'a, 'py>,
}

impl RuleArguments<'_, '_> {
    #[inline]
    pub fn for_one(self) -> Outcome<Rules> {
        if self.pin.or(self.values).or(self.groups).or(self.max_per_group).is_none() {
            return Ok(Rules::default());
        }
        Ok(Rules {
            pins: optional("pin", self.pin, pins)?.unwrap_or_default(),
            values: optional("values", self.values, values)?,
            groups: optional("groups", self.groups, groups)?.zip(self.most()?),
        })
    }

    /// Each but `max_per_group` is one for all rows, or a list with one for each.
    pub fn for_many(self, rows: usize) -> Outcome<PerRow<Rules>> {
        let (pins, values) =
            (per_row("pin", self.pin, rows, pins)?, per_row("values", self.values, rows, values)?);
        let (groups, most) = (per_row("groups", self.groups, rows, groups)?, self.most()?);
        let rules = |i| Rules {
            pins: pins.get(i).clone().unwrap_or_default(),
            values: values.get(i).clone(),
            groups: groups.get(i).clone().zip(most),
        };
        if let (PerRow::All(_), PerRow::All(_), PerRow::All(_)) = (&pins, &values, &groups) {
            return Ok(PerRow::All(rules(0)));
        }
        let mut each = Vec::new();
        (0..rows).try_for_each(|i| push(&mut each, rules(i)))?;
        Ok(PerRow::Each(each))
    }

    fn most(self) -> Outcome<Option<usize>> {
        let most = optional("max_per_group", self.max_per_group, count)?;
        ensure!(
            most.is_some() == self.groups.is_some(),
            "groups and max_per_group go together: give both, or neither"
        );
        Ok(most)
    }
}

fn per_row<T>(
    name: &str,
    value: Argument,
    rows: usize,
    convert: fn(&str, &Bound<PyAny>) -> Outcome<T>,
) -> Outcome<PerRow<Option<T>>> {
    let Some(list) =
        value.filter(|it| it.is_instance_of::<PyList>() || it.is_instance_of::<PyTuple>())
    else {
        return optional(name, value, convert).map(PerRow::All);
    };
    let mut each = Vec::new();
    each_batch_item(name, list, rows, |_, item| {
        push(&mut each, optional(name, Some(item), convert)?)
    })?;
    Ok(PerRow::Each(each))
}

/// Converts each key and value of a mapping, or of a pandas Series.
fn entries<'py, T>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
    convert: impl Fn(Bound<'py, PyAny>, Bound<'py, PyAny>) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let py = value.py();
    let is_series = || {
        PyResult::Ok(
            value.hasattr(intern!(py, "items"))? && !value.hasattr(intern!(py, "columns"))?,
        )
    };
    if value.cast::<PyMapping>().is_err() && !is_series()? {
        return Err(wrong_type(name, value, right));
    }
    each_item(name, &value.call_method0(intern!(py, "items"))?, right, |item| {
        let (key, value) = item.extract()?;
        convert(key, value)
    })
}

fn pins(name: &str, value: &Bound<PyAny>) -> Outcome<Vec<(usize, Id)>> {
    entries(
        name,
        value,
        "it must be a mapping from positions to ids, such as {0: \"promo\"}",
        |position, id| Ok((count("a position in pin", &position)?, ids::id(name, &id)?)),
    )
}

fn feature<T>(name: &str, value: &Bound<PyAny>) -> Option<Outcome<Arc<ByLabel<T>>>> {
    let text = value.cast::<PyString>().ok()?;
    Some(ids::short_text(|| name.into(), text).map(|text| Arc::new(ByLabel::Feature(text.into()))))
}

fn values(name: &str, value: &Bound<PyAny>) -> Outcome<Arc<ByLabel<f64>>> {
    feature(name, value).unwrap_or_else(|| {
        let right = "it must be a mapping from ids to numbers, or the name of a label feature";
        let listed = entries(name, value, right, |id, value| {
            let number = if is_missing(&value) { Some(1.0) } else { as_real(&value) }
                .ok_or_else(|| wrong_type("a value in values", &value, "it must be a number"))?;
            Ok((ids::id(name, &id)?, number))
        });
        Ok(Arc::new(ByLabel::Listed(listed?)))
    })
}

fn groups(name: &str, value: &Bound<PyAny>) -> Outcome<Arc<ByLabel<u32>>> {
    feature(name, value).unwrap_or_else(|| {
        let right = "it must be a mapping from ids to groups, or the name of a label feature";
        let numbers = PyDict::new(value.py());
        let listed = entries(name, value, right, |id, group| {
            let id = ids::id(name, &id)?;
            if is_missing(&group) {
                return Ok(None);
            }
            let known = numbers.get_item(&group).map_err(|_| {
                wrong_type(
                    "a group in groups",
                    &group,
                    "a label is in one group, such as a str or an int",
                )
            })?;
            let number = known.as_ref().map_or(Ok(numbers.len() as u32), PyAnyMethods::extract)?;
            if known.is_none() {
                numbers.set_item(group, number)?;
            }
            Ok(Some((id, number)))
        });
        Ok(Arc::new(ByLabel::Listed(listed?.into_iter().flatten().collect())))
    })
}
