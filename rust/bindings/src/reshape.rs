//! The arguments of the calls that change a running learner, and the same as a log gives them.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::input::{Added, Addition, Side};
use shortlist_core::learner::Inputs;
use shortlist_core::learner::options::Options;
use shortlist_core::rule::{GivenRule, Rule};
use shortlist_core::{Error, ensure};

use crate::convert::options::{Given, to_dict};
use crate::convert::{each_item, features};
use crate::errors::{Outcome, shown, wrong_type};
use crate::lock::Turn;
use crate::results;

pub fn features(spec: &Bound<PyAny>, of: &str) -> Outcome<Addition> {
    let of = of.parse()?;
    Ok(Addition { of, added: Added::Features(features::features_of(of, "spec", spec)?) })
}

pub fn categories(name: &Bound<PyAny>, values: &Bound<PyAny>, of: &str) -> Outcome<Addition> {
    let name = name.extract().map_err(|_| wrong_type("name", name, "it must be a str"))?;
    let right = "it must be a list of categories";
    let values = each_item("values", values, right, |value| features::category("values", value))?;
    Ok(Addition { of: of.parse()?, added: Added::Categories(name, values) })
}

/// The arguments that make an addition, by name.
fn arguments<'py>(py: Python<'py>, addition: &Addition) -> PyResult<Bound<'py, PyDict>> {
    let arguments = PyDict::new(py);
    arguments.set_item("of", addition.of.name())?;
    match &addition.added {
        Added::Features(added) => arguments.set_item("spec", features::to_python(py, added)?)?,
        Added::Categories(name, values) => {
            arguments.set_item("name", name)?;
            arguments.set_item("values", results::to_list(py, values.iter())?)?;
        }
    }
    Ok(arguments)
}

/// Members of a log's line, as JSON.
pub fn members(arguments: &Bound<PyDict>) -> PyResult<String> {
    arguments.py().import("shortlist._log")?.call_method1("members", (arguments,))?.extract()
}

pub fn logged(py: Python, addition: &Addition) -> PyResult<String> {
    members(&arguments(py, addition)?)
}

/// The three kinds of features that a learner was built with, and the arguments of each addition.
pub fn history<'py>(py: Python<'py>, inputs: &Inputs) -> Outcome<Bound<'py, PyAny>> {
    let first = |of| inputs.first().of(of).map(|it| features::to_python(py, it)).transpose();
    let additions: Vec<_> =
        inputs.additions.iter().map(|it| arguments(py, it)).collect::<PyResult<_>>()?;
    Ok(((first(Side::Row)?, first(Side::Label)?, first(Side::Pair)?), additions)
        .into_pyobject(py)?
        .into_any())
}

/// The learner's options, with those that are given in place of its own. One that is given as
/// `None` is chosen as for a learner that has no other, but `sharing` and `rescale` stay.
pub fn options(turn: &Turn, given: &Bound<PyDict>) -> Outcome<Options> {
    let old = turn.learner().options().clone();
    let all = to_dict(given.py(), &old)?;
    for (name, value) in given {
        if !all.contains(&name)? {
            let message = format!(
                "set_options was given {}, which is no option of this learner",
                shown(&name)
            );
            return Err(Error::Type(message).into());
        }
        all.set_item(name, value)?;
    }
    let (all, other) =
        (Given(&all), if old.length.miss_cost().is_some() { "size" } else { "miss_cost" });
    let is_none = |name| Outcome::Ok(all.optional(name, |_, _| Ok(()))?.is_none());
    ensure!(
        is_none(other)?,
        "{other} is given, but a learner cannot change between size and miss_cost, since it learns differently under each"
    );
    let Rule::Default(old_rule) = old.rule else { return all.paper_options() };
    let [_, label_features, pair_features] = turn.learner().inputs().first().widths();
    let mut new = all.default_options(label_features + pair_features > 0)?;
    new.rescale = if is_none("rescale")? { old.rescale } else { new.rescale };
    if let Rule::Default(rule) = &mut new.rule {
        let usual = GivenRule::default().choose(None, false);
        rule.sharing = if is_none("sharing")? { old_rule.sharing } else { rule.sharing };
        rule.growth = if is_none("growth")? { usual.growth } else { rule.growth };
        rule.sampling = if is_none("sampling")? { usual.sampling } else { rule.sampling };
    }
    Ok(new)
}
