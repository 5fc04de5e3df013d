//! The calls behind `shortlist.theory`. Most take the Python function's arguments as one dict.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFrozenSet, PyList, PySet};
use shortlist_core::Id;
use shortlist_core::rule::{Constants, Link};
use shortlist_core::theory::{self, Chances, Run};

use crate::convert::options::{Given, reals};
use crate::convert::scalars::{count, real, word};
use crate::convert::{each_item, ids};
use crate::errors::{Outcome, wrong_type};
use crate::results;

type Margins<'py> = PyReadonlyArray1<'py, f64>;
type Values<'py> = Outcome<Bound<'py, PyArray1<f64>>>;

/// A namespace, never built.
#[pyclass(frozen, module = "shortlist._core")]
pub struct Theory;

#[pymethods]
#[allow(clippy::needless_pass_by_value)]
impl Theory {
    #[staticmethod]
    fn probability<'py>(margins: Margins<'py>, link: &Bound<'py, PyAny>) -> Values<'py> {
        at_each(Link::probability, &margins, link)
    }

    #[staticmethod]
    fn link_loss<'py>(margins: Margins<'py>, link: &Bound<'py, PyAny>) -> Values<'py> {
        at_each(Link::loss, &margins, link)
    }

    #[staticmethod]
    fn link_descent<'py>(margins: Margins<'py>, link: &Bound<'py, PyAny>) -> Values<'py> {
        at_each(Link::descent, &margins, link)
    }

    #[staticmethod]
    fn link_constants(arguments: &Bound<PyDict>) -> Outcome<(f64, f64, f64)> {
        let given = Given(arguments);
        let (link, radius): (Link, _) = (given.get("link", word)?, given.get("radius", real)?);
        link.check_radius(radius)?;
        let Constants { slope, curvature, lipschitz } = link.constants(radius);
        Ok((slope, curvature, lipschitz))
    }

    #[staticmethod]
    fn loss(arguments: &Bound<PyDict>) -> Outcome<f64> {
        let given = Given(arguments);
        let shown = given.get("shown", |_, shown| ids::shown(shown))?;
        Ok(theory::loss(&given.length()?, &shown, &given.get("relevant", ids::ids)?)?)
    }

    #[staticmethod]
    fn expected_loss(arguments: &Bound<PyDict>) -> Outcome<f64> {
        let given = Given(arguments);
        let shown = given.get("shown", |_, shown| ids::shown(shown))?;
        let (labels, p) = given.get("p", by_label)?;
        Ok(Chances::new(&labels, &p)?.expected_loss(&given.length()?, &shown)?)
    }

    #[staticmethod]
    fn best_slate<'py>(arguments: &Bound<'py, PyDict>) -> Outcome<Bound<'py, PyList>> {
        let given = Given(arguments);
        let (labels, p) = given.get("p", by_label)?;
        Ok(results::to_list(
            arguments.py(),
            Chances::new(&labels, &p)?.best_slate(&given.length()?),
        )?)
    }

    #[staticmethod]
    fn round_bound(arguments: &Bound<PyDict>) -> Outcome<f64> {
        let given = Given(arguments);
        let widths = given.get("widths", in_order)?;
        Ok(theory::round_bound(&given.length()?, given.get("link", word)?, &widths)?)
    }

    #[staticmethod]
    fn width_factor(arguments: &Bound<PyDict>) -> Outcome<f64> {
        let given = Given(arguments);
        let rule = theory::rule_for_widths(
            given.get("link", word)?,
            given.get("radius", real)?,
            given.optional("norm_bound", real)?,
            given.get("delta", real)?,
            given.optional("alpha", real)?,
        )?;
        let (rounds, labels) = (given.get("rounds", count)?, given.get("labels", count)?);
        Ok(theory::width_factor(&rule, rounds, labels, given.get("features", count)?))
    }

    #[staticmethod]
    fn regret_bound(arguments: &Bound<PyDict>) -> Outcome<f64> {
        let given = Given(arguments);
        let run = Run {
            rounds: given.get("rounds", count)?,
            labels: given.get("labels", count)?,
            features: given.get("features", count)?,
            link: given.get("link", word)?,
            radius: given.get("radius", real)?,
            norm_bound: given.get("norm_bound", real)?,
            delta: given.get("delta", real)?,
            covariance: given.get("covariance", word)?,
        };
        let norm_known = given.get("norm_known", |name, value| {
            let flag = value.cast::<PyBool>().map(PyBoolMethods::is_true);
            flag.map_err(|_| wrong_type(name, value, "it must be True or False"))
        })?;
        Ok(run.regret_bound(given.optional("size", count)?, norm_known)?)
    }
}

fn at_each<'py>(
    function: fn(Link, f64) -> f64,
    margins: &Margins<'py>,
    link: &Bound<'py, PyAny>,
) -> Values<'py> {
    let (py, link) = (link.py(), word("link", link)?);
    let margins = margins.as_slice().map_err(PyErr::from)?;
    let mut values = shortlist_core::vec_with_room(margins.len(), "margins")?;
    for &margin in margins {
        values.push(theory::at_margin(function, link, margin)?);
    }
    Ok(values.into_pyarray(py))
}

/// Numbers whose order has a meaning, which a set's does not.
fn in_order(name: &str, value: &Bound<PyAny>) -> Outcome<Vec<f64>> {
    if value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>() {
        return Err(wrong_type(name, value, "it must be a list of numbers"));
    }
    reals(name, value)
}

/// A number for each of the labels 0 … K−1, or for each id of a mapping or a pandas Series.
fn by_label(name: &str, value: &Bound<PyAny>) -> Outcome<(Vec<Id>, Vec<f64>)> {
    let Some(items) = value.getattr_opt("items")? else {
        let numbers = in_order(name, value)?;
        return Ok(((0..numbers.len() as i64).map(Id::Int).collect(), numbers));
    };
    let what = format!("a value in {name}");
    let pairs = each_item(name, &items.call0()?, "it must map ids to numbers", |pair| {
        Ok((ids::id(name, &pair.get_item(0)?)?, real(&what, &pair.get_item(1)?)?))
    })?;
    Ok(pairs.into_iter().unzip())
}
