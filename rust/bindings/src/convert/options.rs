//! The constructors' arguments, and the same again as a learner reports them.

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyMapping, PyString};
use shortlist_core::input::{Column, Features, Schema};
use shortlist_core::learner::options::Options;
use shortlist_core::rule::{DefaultRule, PaperRule, Rule};
use shortlist_core::slate::{Costs, Length, PositionCosts};
use shortlist_core::{Id, ensure, quoted};

use super::scalars::{count, is_bool, optional, real, word};
use super::{each_item, ids, is_set};
use crate::errors::{Outcome, wrong_type, wrong_value};
use crate::results;

/// Arguments by name, as the Python layer passes them on.
pub struct Given<'a, 'py>(pub &'a Bound<'py, PyDict>);

impl<'py> Given<'_, 'py> {
    pub fn get<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&str, &Bound<'py, PyAny>) -> Outcome<T>,
    ) -> Outcome<T> {
        convert(name, &self.0.get_item(name)?.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?)
    }

    pub fn optional<T>(
        &self,
        name: &str,
        convert: impl FnOnce(&str, &Bound<'py, PyAny>) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        optional(name, self.0.get_item(name)?.as_ref(), convert)
    }

    pub fn length(&self) -> Outcome<Length> {
        let (size, max_size) = (self.optional("size", count)?, self.optional("max_size", count)?);
        let positions = self.optional("position_costs", |_, costs| {
            // Beside a size they are refused whatever they are.
            if size.is_some() {
                Ok(PositionCosts::Constant)
            } else {
                position_costs(costs, max_size)
            }
        })?;
        let (miss_cost, min_size) =
            (self.optional("miss_cost", real)?, self.optional("min_size", count)?);
        Ok(Length::from_options(size, miss_cost, min_size, max_size, positions)?)
    }

    pub fn default_options(&self) -> Outcome<Options> {
        let length = self.length()?;
        let rule = DefaultRule::choose(
            length.miss_cost(),
            self.optional("exploration", real)?,
            self.optional("prior_variance", real)?,
            self.optional("base_rate", real)?,
        );
        Ok(Options {
            length,
            rule: Rule::Default(rule),
            covariance: self.get("covariance", word)?,
            scaling: self.get("scaling", word)?,
            missing: self.get("missing", word)?,
            unknown: self.get("unknown", word)?,
            examination: self.optional("examination", reals)?,
        })
    }

    pub fn paper_options(&self) -> Outcome<Options> {
        let rule = PaperRule::new(
            self.get("link", word)?,
            self.get("radius", real)?,
            self.optional("norm_bound", real)?,
            self.get("delta", real)?,
            self.optional("alpha", real)?,
            self.get("project", word)?,
        )?;
        let options = Options::paper(self.length()?, rule, self.get("scaling", word)?);
        Ok(Options { unknown: self.get("unknown", word)?, ..options })
    }
}

pub fn reals(name: &str, value: &Bound<PyAny>) -> Outcome<Vec<f64>> {
    let (what, right) = (format!("a value in {name}"), "it must be a list of numbers");
    if is_set(value) {
        return Err(wrong_type(name, value, right));
    }
    each_item(name, value, right, |item| real(&what, item))
}

fn position_costs(costs: &Bound<PyAny>, max_size: Option<usize>) -> Outcome<PositionCosts> {
    let right = "it must be \"constant\", \"linear\", or a function of position and length";
    if let Ok(word) = costs.extract::<&str>() {
        return match word {
            "constant" => Ok(PositionCosts::Constant),
            "linear" => Ok(PositionCosts::Linear),
            _ => Err(wrong_value("position_costs", costs, right)),
        };
    }
    if !costs.is_callable() {
        let rows =
            each_item("position_costs", costs, right, |row| reals("a row of position_costs", row))?;
        let whole = rows.iter().enumerate().all(|(s, row)| row.len() == s + 1);
        ensure!(
            whole,
            "a table of position_costs has one cost for length 1, two for length 2, and so on"
        );
        return Ok(PositionCosts::Table(rows.concat()));
    }
    let mut table = Vec::new();
    for s in 1..=Costs::tabulated_size(max_size)? {
        for j in 1..=s {
            table.push(real(&format!("position_costs({j}, {s})"), &costs.call1((j, s))?)?);
        }
    }
    Ok(PositionCosts::Table(table))
}

fn hashed_class(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    py.import("shortlist._hashed")?.getattr("Hashed")
}

pub fn features(value: &Bound<PyAny>) -> Outcome<Features> {
    let right = "it must be a count, a list of names, a dict of names and types, or Hashed";
    let name_of = |name: &Bound<PyAny>| -> Outcome<String> {
        name.extract().map_err(|_| wrong_type("a name in features", name, "it must be a str"))
    };
    if value.is_instance(&hashed_class(value.py())?)? {
        return Ok(Features::Hashed(count("buckets", &value.getattr("buckets")?)?));
    }
    if let Ok(schema) = value.cast::<PyMapping>() {
        let columns = each_item("features", &schema.items()?.into_any(), right, |item| {
            let name = name_of(&item.get_item(0)?)?;
            Ok(Column { categories: categories(&name, &item.get_item(1)?)?, name })
        })?;
        return Ok(Features::Named(Schema::new(columns, true)?));
    }
    if value.try_iter().is_err() && value.hasattr("__index__")? {
        return Ok(Features::Count(count("features", value)?));
    }
    if is_set(value) {
        return Err(wrong_type("features", value, right));
    }
    let names = each_item("features", value, right, |name| {
        Ok(Column { name: name_of(name)?, categories: None })
    })?;
    Ok(Features::Named(Schema::new(names, false)?))
}

/// A feature's categories, or `None` for a number.
fn categories(name: &str, kind: &Bound<PyAny>) -> Outcome<Option<Vec<Id>>> {
    let py = kind.py();
    if [py.get_type::<PyFloat>(), py.get_type::<PyInt>(), py.get_type::<PyBool>()]
        .iter()
        .any(|t| kind.is(t))
    {
        return Ok(None);
    }
    let what = format!("features[{}]", quoted(name));
    let right = "it must be float, or a list of categories; for an open vocabulary use Hashed";
    if kind.is_instance_of::<PyString>() || kind.is_callable() {
        return Err(wrong_type(&what, kind, right));
    }
    let category = |item: &Bound<PyAny>| {
        if is_bool(item) { Ok(Id::Int(item.is_truthy()?.into())) } else { ids::id(&what, item) }
    };
    each_item(&what, kind, right, category).map(Some)
}

/// The features, in the form that the constructor was given.
pub fn features_to_python<'py>(
    py: Python<'py>,
    features: &Features,
) -> PyResult<Bound<'py, PyAny>> {
    let schema = match features {
        Features::Count(width) => return Ok(PyInt::new(py, *width).into_any()),
        Features::Hashed(buckets) => return hashed_class(py)?.call1((buckets,)),
        Features::Named(schema) => schema,
    };
    let types = PyDict::new(py);
    for Column { name, categories } in schema.columns() {
        match categories {
            Some(categories) => types.set_item(name, results::to_list(py, categories.iter())?)?,
            None => types.set_item(name, py.get_type::<PyFloat>())?,
        }
    }
    Ok(if schema.is_typed() { types.into_any() } else { types.keys().into_any() })
}

/// The keyword arguments that build a learner with these options.
pub fn to_dict<'py>(py: Python<'py>, options: &Options) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    let (size, costs) = match &options.length {
        Length::Fixed(size) => (Some(size), None),
        Length::Chosen(costs) => (None, Some(costs)),
    };
    dict.set_item("size", size)?;
    dict.set_item("miss_cost", costs.map(|costs| costs.miss_cost))?;
    dict.set_item("min_size", costs.map(|costs| costs.min_size))?;
    dict.set_item("max_size", costs.and_then(|costs| costs.max_size))?;
    match costs.map(|costs| &costs.positions) {
        None => dict.set_item("position_costs", py.None())?,
        Some(PositionCosts::Constant) => dict.set_item("position_costs", "constant")?,
        Some(PositionCosts::Linear) => dict.set_item("position_costs", "linear")?,
        Some(table) => {
            let row = |s| (1..=s).map(|j| table.at(j, s)).collect::<Vec<_>>();
            dict.set_item(
                "position_costs",
                (1..=options.length.most()).map(row).collect::<Vec<_>>(),
            )?;
        }
    }
    match options.rule {
        Rule::Default(rule) => {
            dict.set_item("exploration", rule.exploration)?;
            dict.set_item("prior_variance", rule.prior_variance)?;
            dict.set_item("base_rate", rule.base_rate)?;
            dict.set_item("covariance", options.covariance.name())?;
            dict.set_item("missing", options.missing.name())?;
            dict.set_item("examination", &options.examination)?;
        }
        Rule::Paper(rule) => {
            let (norm_bound, delta, alpha) = rule.width_options();
            dict.set_item("link", rule.link.name())?;
            dict.set_item("radius", rule.radius)?;
            dict.set_item("norm_bound", norm_bound)?;
            dict.set_item("delta", delta)?;
            dict.set_item("alpha", alpha)?;
            dict.set_item("project", rule.project.name())?;
        }
    }
    dict.set_item("scaling", options.scaling.name())?;
    dict.set_item("unknown", options.unknown.name())?;
    Ok(dict)
}
