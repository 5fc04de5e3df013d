//! The loop behind `shortlist.simulate`.

use std::time::Instant;

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::learner::LONG_WORK;
use shortlist_core::policy::Request;
use shortlist_core::simulation::{
    Baselines, CALIBRATION_BINS, Conditions, Replay, Scorer, Stream, Tally,
};

use crate::convert::options::Given;
use crate::convert::request::RuleArguments;
use crate::convert::rows::Borrowed;
use crate::convert::scalars::{count, natural, real, word};
use crate::errors::Outcome;
use crate::learner::LearnerBase;
use crate::signals::detached;

/// Replays a stream to a learner, and returns its sums by window, by label and by estimate.
///
/// `options` holds `probabilities`, `order`, `delay`, `full_feedback`, `baselines`, `windows`,
/// and the arguments of `select` that are the same for every row. `progress` is called with the number of rounds played.
#[pyfunction]
#[allow(non_snake_case)]
pub fn replay<'py>(
    learner: &Bound<'py, LearnerBase>,
    X: &Bound<'py, PyAny>,
    Y: &Bound<'py, PyAny>,
    options: &Bound<'py, PyDict>,
    progress: Option<&Bound<'py, PyAny>>,
) -> Outcome<Bound<'py, PyDict>> {
    let started = Instant::now();
    let (py, lock, given) = (learner.py(), &learner.get().lock, Given(options));
    let (rows, relevance) =
        (learner.get().readers().row.matrix(X)?, Borrowed::by_label("Y", Y, learner)?);
    let chances = given
        .optional("probabilities", |name, value| Ok(Borrowed::by_label(name, value, learner)?))?;
    let order = given.optional("order", |_, order| {
        Ok(order
            .extract::<PyReadonlyArray1<i64>>()
            .map_err(PyErr::from)?
            .to_vec()
            .map_err(PyErr::from)?)
    })?;
    let stream = Stream {
        rows: rows.matrix()?,
        relevance: relevance.matrix()?,
        probabilities: chances.as_ref().map(Borrowed::matrix).transpose()?,
        order: order.as_deref(),
    };
    let conditions = Conditions {
        delay: given.get("delay", count)?,
        full_feedback: given.get("full_feedback", |_, value| Ok(value.is_truthy()?))?,
        request: request(options)?,
    };
    let seed = conditions.request.seed;
    let with_baselines = given.get("baselines", |_, value| Ok(value.is_truthy()?))?;
    let windows = given.get("windows", count)?;
    let mut replay = lock.read(
        py,
        |_| LONG_WORK,
        |learner, _| Replay::new(learner, stream, conditions, windows),
    )?;
    while !replay.is_done() {
        // Between stretches, other threads, signal handlers and `progress` can call the learner.
        let turn = lock.turn(py)?;
        let work = replay.work(&turn.learner());
        let rescaled = turn.write(py, work, |learner, watch| {
            replay.run(learner, work, watch).map(|()| learner.take_rescaled())
        })?;
        drop(turn);
        learner.get().readers().warn(py, rescaled);
        py.check_signals()?;
        if let Some(progress) = progress {
            progress.call1((replay.scorer.rounds(),))?;
        }
    }
    let (seconds, others) = (started.elapsed().as_secs_f64(), PyDict::new(py));
    if with_baselines {
        let Baselines { random, best_fixed } =
            detached(py, |watch| Baselines::beside(&replay.scorer, seed, watch))?;
        others.set_item("random", sums(py, random)?)?;
        others.set_item("best_fixed", sums(py, best_fixed)?)?;
    }
    let sums = sums(py, replay.scorer)?;
    sums.set_item("seconds", seconds)?;
    sums.set_item("baselines", others)?;
    Ok(sums)
}

fn request(options: &Bound<PyDict>) -> Outcome<Request> {
    let (given, rule) =
        (Given(options), |name| PyResult::Ok(options.get_item(name)?.filter(|it| !it.is_none())));
    let (pin, values, groups, most) =
        (rule("pin")?, rule("values")?, rule("groups")?, rule("max_per_group")?);
    let rules = RuleArguments {
        pin: pin.as_ref(),
        values: values.as_ref(),
        groups: groups.as_ref(),
        max_per_group: most.as_ref(),
    };
    Ok(Request {
        explore: given.get("explore", word)?,
        epsilon: given.get("epsilon", real)?,
        seed: given.get("seed", natural)?,
        rules: rules.for_one()?,
        ..Request::default()
    })
}

fn sums<'py>(py: Python<'py>, scorer: Scorer) -> PyResult<Bound<'py, PyDict>> {
    let sums = PyDict::new(py);
    let by_window = |name: &str, field: fn(&Tally) -> f64| {
        sums.set_item(name, scorer.tallies.iter().map(field).collect::<Vec<_>>().into_pyarray(py))
    };
    by_window("rounds", |tally| tally.rounds)?;
    by_window("shown", |tally| tally.shown)?;
    by_window("hits", |tally| tally.hits)?;
    by_window("relevant", |tally| tally.relevant)?;
    by_window("loss", |tally| tally.loss)?;
    by_window("regret", |tally| tally.regret)?;
    let calibration = scorer.calibration.as_flattened().to_vec().into_pyarray(py);
    sums.set_item("calibration", calibration.reshape([CALIBRATION_BINS, 3])?)?;
    sums.set_item("shows", scorer.shows.into_pyarray(py))?;
    sums.set_item("clicks", scorer.clicks.into_pyarray(py))?;
    sums.set_item("relevant_by_label", scorer.relevant.into_pyarray(py))?;
    Ok(sums)
}
