//! The arguments `features`, `label_features` and `pair_features`, and the same again as a learner
//! reports them.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyMapping, PyString, PyTuple};
use shortlist_core::input::{Column, Decimal, Features, Hashed, Kind, Schema, Side};
use shortlist_core::{Id, quoted};

use super::scalars::{count, is_bool, optional};
use super::{each_item, ids, is_set};
use crate::errors::{Outcome, wrong_type};
use crate::results;

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("shortlist._features")?.getattr(name)
}

/// The decimal mark that a feature's name carries, if it is a `SpeltName`.
fn mark_of(name: &Bound<PyAny>) -> PyResult<Option<Decimal>> {
    if name.is_exact_instance_of::<PyString>()
        || !name.is_instance(&class(name.py(), "SpeltName")?)?
    {
        return Ok(None);
    }
    Ok(Some(if name.getattr("mark")?.eq(",")? { Decimal::Comma } else { Decimal::Point }))
}

fn marked<'py>(py: Python<'py>, name: &str, mark: Option<Decimal>) -> PyResult<Bound<'py, PyAny>> {
    let Some(mark) = mark else { return Ok(PyString::new(py, name).into_any()) };
    class(py, "spelt_name")?.call1((name, if mark == Decimal::Comma { "," } else { "." }))
}

/// The names under which a string spells a number, each with its mark.
pub fn spelt_names<'py>(py: Python<'py>, features: &Features) -> PyResult<Bound<'py, PyTuple>> {
    let names: PyResult<Vec<_>> = match features {
        Features::Hashed(hashed) => {
            hashed.spelt.iter().map(|(name, mark)| marked(py, name, Some(*mark))).collect()
        }
        Features::Named(schema) => {
            let spelt = schema.columns().iter().filter(|column| column.spelt.is_some());
            spelt.map(|column| marked(py, &column.name, column.spelt)).collect()
        }
        Features::Count(_) | Features::Grown(_) => Ok(Vec::new()),
    };
    PyTuple::new(py, names?)
}

/// The features in the argument `name`.
pub fn features(name: &str, value: &Bound<PyAny>) -> Outcome<Features> {
    features_of(if name == "features" { Side::Row } else { Side::Label }, name, value)
}

/// The same, where the name does not tell their kind.
pub fn features_of(of: Side, name: &str, value: &Bound<PyAny>) -> Outcome<Features> {
    let right = "it must be a count, a list of names, a dict of names and types, or Hashed";
    let name_of = |item: &Bound<PyAny>| -> Outcome<String> {
        item.extract()
            .map_err(|_| wrong_type(&format!("a name in {name}"), item, "it must be a str"))
    };
    if value.is_instance(&class(value.py(), "Hashed")?)? {
        return Ok(Features::Hashed(Hashed {
            buckets: count("buckets", &value.getattr("buckets")?)?,
            ids: value.getattr("_ids")?.extract()?,
            text: value.getattr("_text")?.extract()?,
            spelt: each_item(name, &value.getattr("_spelt")?, right, |item| {
                Ok((name_of(item)?, mark_of(item)?.unwrap_or(Decimal::Point)))
            })?,
        }));
    }
    if let Ok(schema) = value.cast::<PyMapping>() {
        let columns = each_item(name, &schema.items()?.into_any(), right, |item| {
            let key = item.get_item(0)?;
            let column = name_of(&key)?;
            let kind = kind(of, name, &column, &item.get_item(1)?)?;
            let spelt = mark_of(&key)?.filter(|_| kind == Kind::Number);
            Ok(Column { name: column, kind, spelt })
        })?;
        return Ok(Features::Named(Schema::new(columns, true)?));
    }
    if value.try_iter().is_err() && value.hasattr("__index__")? {
        return Ok(Features::Count(count(name, value)?));
    }
    if is_set(value) {
        return Err(wrong_type(name, value, right));
    }
    let names = each_item(name, value, right, |item| {
        Ok(Column { name: name_of(item)?, kind: Kind::Number, spelt: mark_of(item)? })
    })?;
    Ok(Features::Named(Schema::new(names, false)?))
}

fn kind(of: Side, argument: &str, column: &str, kind: &Bound<PyAny>) -> Outcome<Kind> {
    let py = kind.py();
    if [py.get_type::<PyFloat>(), py.get_type::<PyInt>(), py.get_type::<PyBool>()]
        .iter()
        .any(|t| kind.is(t))
    {
        return Ok(Kind::Number);
    }
    if kind.is_instance(&class(py, "Text")?)? {
        let usual = if of == Side::Row { 1 << 20 } else { 1 << 10 };
        let buckets = optional("buckets", Some(&kind.getattr("buckets")?), count)?;
        return Ok(Kind::Text(buckets.unwrap_or(usual)));
    }
    let what = format!("{argument}[{}]", quoted(column));
    let right =
        "it must be float, or a list of categories, or Text(); for an open vocabulary use Hashed";
    if kind.is_instance_of::<PyString>() || kind.is_callable() {
        return Err(wrong_type(&what, kind, right));
    }
    let listed = each_item(&what, kind, right, |item| category(&what, item))?;
    Ok(Kind::Categories { listed, ids: kind.is_instance(&class(py, "IdCategories")?)? })
}

pub fn category(name: &str, item: &Bound<PyAny>) -> Outcome<Id> {
    if is_bool(item) { Ok(Id::Int(item.is_truthy()?.into())) } else { ids::id(name, item) }
}

/// The features, in the form that the constructor was given.
pub fn to_python<'py>(py: Python<'py>, features: &Features) -> PyResult<Bound<'py, PyAny>> {
    let schema = match features {
        Features::Count(_) | Features::Grown(_) => {
            return Ok(PyInt::new(py, features.width()).into_any());
        }
        Features::Hashed(Hashed { buckets, ids, text, .. }) => {
            let roles = PyDict::new(py);
            roles.set_item("_ids", PyTuple::new(py, ids)?)?;
            roles.set_item("_text", PyTuple::new(py, text)?)?;
            roles.set_item("_spelt", spelt_names(py, features)?)?;
            return class(py, "Hashed")?.call((buckets,), Some(&roles));
        }
        Features::Named(schema) => schema,
    };
    let types = PyDict::new(py);
    for Column { name, kind, spelt } in schema.columns() {
        let kind = match kind {
            Kind::Number => py.get_type::<PyFloat>().into_any(),
            Kind::Text(buckets) => class(py, "Text")?.call1((buckets,))?,
            Kind::Categories { listed, ids } => {
                let listed = results::to_list(py, listed.iter())?.into_any();
                if *ids { class(py, "IdCategories")?.call1((listed,))? } else { listed }
            }
        };
        types.set_item(marked(py, name, *spelt)?, kind)?;
    }
    Ok(if schema.is_typed() { types.into_any() } else { types.keys().into_any() })
}
