//! The constructors' arguments, and the same again as a learner reports them.

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::ensure;
use shortlist_core::learner::options::{Options, Scaling};
use shortlist_core::rule::{GivenRule, PaperRule, Rule};
use shortlist_core::slate::{Costs, Length, PositionCosts};

use super::scalars::{count, flag, optional, real, word};
use super::{each_item, is_set};
use crate::errors::{Outcome, wrong_type, wrong_value};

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

    /// `described` says that there are label or pair features.
    pub fn default_options(&self, described: bool) -> Outcome<Options> {
        let length = self.length()?;
        let given = GivenRule {
            exploration: self.optional("exploration", real)?,
            prior_variance: self.optional("prior_variance", real)?,
            base_rate: self.optional("base_rate", real)?,
            sharing: self.optional("sharing", flag)?,
            growth: self.optional("growth", real)?,
            sampling: self.optional("sampling", word)?,
        };
        let (covariance, scaling) = (self.get("covariance", word)?, self.get("scaling", word)?);
        let rescale = self.optional("rescale", flag)?;
        Ok(Options {
            rule: Rule::Default(given.choose(length.miss_cost(), described)),
            length,
            covariance,
            scaling,
            rescale: rescale.unwrap_or(scaling == Scaling::Auto && !given.is_tuned()),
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
            self.optional("curvature", real)?,
        )?;
        let options = Options::paper(self.length()?, rule, self.get("scaling", word)?);
        let (covariance, unknown) = (self.get("covariance", word)?, self.get("unknown", word)?);
        Ok(Options { covariance, unknown, ..options })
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
            dict.set_item("sharing", rule.sharing)?;
            dict.set_item("growth", rule.growth)?;
            dict.set_item("sampling", rule.sampling.name())?;
            dict.set_item("rescale", options.rescale)?;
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
            dict.set_item("curvature", rule.curvature)?;
            dict.set_item("covariance", options.covariance.name())?;
        }
    }
    dict.set_item("scaling", options.scaling.name())?;
    dict.set_item("unknown", options.unknown.name())?;
    Ok(dict)
}
