//! The calls of `shortlist.Learner`. Python inherits them, so no frame of its own is in their way.

mod arrays;

use std::sync::{Arc, Mutex, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use shortlist_core::base::simd::Level;
use shortlist_core::input::Addition;
use shortlist_core::learner::{LONG_WORK, Quantity, Shown};
use shortlist_core::ledger::Change;
use shortlist_core::rule::Rule;
use shortlist_core::{Error, Learner, Watch, vec_with_room};

use crate::convert::feedback::{self, Feedback};
use crate::convert::request::{Argument, RequestArguments, RuleArguments};
use crate::convert::rows::Borrowed;
use crate::convert::scalars::{self, optional, real};
use crate::convert::side::Readers;
use crate::convert::{aside, features, ids, options, within_rows};
use crate::errors::Outcome;
use crate::lock::{Lock, Turn};
use crate::results::{self, check_room};
use crate::signals::call_back;
use crate::slate::{Slate, Slates};
use crate::state::State;
use crate::{explain, reshape};

// Its name is the one that users know, since Python's own messages about arguments give it.
#[pyclass(frozen, subclass, generic, name = "Learner", module = "shortlist._core")]
pub struct LearnerBase {
    pub lock: Lock,
    /// Locked only with the GIL held and around no Python code, so it is always free.
    readers: Mutex<Arc<Readers>>,
    pub rule: Rule,
}

impl LearnerBase {
    #[inline]
    pub fn readers(&self) -> Arc<Readers> {
        self.readers.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Adds columns in a turn, by way of `apply`. New readers come only once the learner can take
    /// any row that they read, and it can take any that the old ones do.
    pub fn add_columns(
        &self,
        turn: &Turn,
        py: Python,
        addition: Addition,
        apply: impl FnOnce(Change, &mut Learner, &mut Watch) -> shortlist_core::Result<()> + Send,
    ) -> Outcome<()> {
        if addition.added.width() == 0 {
            return Ok(());
        }
        let (inputs, missing) =
            (turn.learner().inputs().with(addition.clone())?, turn.learner().options().missing);
        let (readers, members) =
            (Readers::new(py, &inputs, missing)?, reshape::logged(py, &addition)?);
        turn.write(py, LONG_WORK, |learner, watch| {
            apply(Change::Columns(addition, members), learner, watch).and_then(|()| watch.finish())
        })?;
        readers.take_over(&self.readers());
        let old = std::mem::replace(
            &mut *self.readers.lock().unwrap_or_else(PoisonError::into_inner),
            Arc::new(readers),
        );
        drop(old);
        Ok(())
    }

    /// Reads something that takes about `each` multiply-adds for each label.
    fn look<R: Send>(
        &self,
        py: Python,
        each: usize,
        read: impl FnOnce(&Learner) -> R + Send,
    ) -> Outcome<R> {
        self.lock.read(py, |learner| each * learner.labels().len(), |learner, _| Ok(read(learner)))
    }

    fn change(&self, py: Python, change: Change) -> Outcome<()> {
        let work = change.cost();
        self.lock.write(py, work, |learner, watch| change.apply(learner, watch))
    }

    /// A write that learns from feedback, and so may rescale a column.
    #[inline]
    pub fn learn<R: Send>(
        &self,
        py: Python,
        work: impl Fn(&Learner) -> usize,
        learn: impl FnOnce(&mut Learner, &mut Watch) -> shortlist_core::Result<R> + Send,
    ) -> Outcome<R> {
        let (result, rescaled) = self.lock.write(py, work, |learner, watch| {
            Ok((learn(learner, watch)?, learner.take_rescaled()))
        })?;
        if !rescaled.rescaled.is_empty() || rescaled.fits.is_some() {
            self.readers().warn(py, rescaled);
        }
        Ok(result)
    }
}

fn by_label<T>(
    learner: &Learner,
    values: impl Iterator<Item = T>,
) -> shortlist_core::Result<Vec<T>> {
    let mut list = vec_with_room(learner.labels().len(), "a value for every label")?;
    list.extend(values);
    Ok(list)
}

// The argument lists are the public interface.
#[allow(clippy::too_many_arguments, non_snake_case)]
#[pymethods]
impl LearnerBase {
    #[new]
    fn new(mut state: PyRefMut<State>) -> PyResult<Self> {
        let learner = state.take()?;
        let readers = Readers::new(state.py(), learner.inputs(), learner.options().missing)?;
        readers.follow(learner.fits());
        Ok(Self {
            readers: Mutex::new(Arc::new(readers)),
            rule: learner.options().rule,
            lock: Lock::new(learner),
        })
    }

    /// Choose the slate for the row `x`. This changes nothing.
    ///
    /// `size` is this request's length. Only `eligible` labels are chosen, and none of `exclude`.
    /// With pair features, `pairs` has a row for each eligible id, or maps those ids to their rows.
    /// `explore` is "optimistic", "sample" or "none", and `epsilon` is the chance of a uniformly
    /// random slate. `seed` makes both repeatable. `propensities` has the slate say how likely it was.
    ///
    /// `pin` maps positions to the labels that are fixed there. `values` ranks by value × chance, and
    /// `groups` allows at most `max_per_group` labels of a group. Each of those two is a mapping
    /// from ids, or the name of a label feature.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(["news", "sport"], 2, size=2).select([0.5, 1.0], exclude=["news"])
    /// Slate(['sport'])
    #[pyo3(signature = (x, *, size=None, eligible=None, exclude=None, pairs=None, explore="optimistic", seed=None, epsilon=0.0, propensities=false, pin=None, values=None, groups=None, max_per_group=None))]
    fn select(
        &self,
        x: &Bound<PyAny>,
        size: Argument,
        eligible: Argument,
        exclude: Argument,
        pairs: Argument,
        #[pyo3(from_py_with = scalars::explore)] explore: &str,
        seed: Argument,
        #[pyo3(from_py_with = scalars::epsilon)] epsilon: f64,
        #[pyo3(from_py_with = scalars::propensities)] propensities: bool,
        pin: Argument,
        values: Argument,
        groups: Argument,
        max_per_group: Argument,
    ) -> Outcome<Slate> {
        let readers = self.readers();
        let row = readers.row.row(x)?;
        let rules = RuleArguments { pin, values, groups, max_per_group };
        let request = RequestArguments {
            size,
            eligible,
            exclude,
            pairs,
            explore,
            epsilon,
            seed,
            propensities,
            rules,
        }
        .for_one(&readers)?;
        let work = |learner: &Learner| learner.select_work(row.stored(), &request);
        let picks = self.lock.read(x.py(), work, |learner, _| learner.select(&row, &request))?;
        Ok(Slate { picks, link: self.rule.link(), has_propensities: propensities })
    }

    /// The chance that `select` puts each of `shown` at its position there, for any slate.
    ///
    /// For a matrix, `shown` has a slate for each row, and the result is n × longest, padded with NaN.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(4, 0, size=2).propensities([], [3, 0], explore="sample").round(3).tolist()
    /// [0.25, 0.25]
    #[pyo3(signature = (x, shown, *, eligible=None, exclude=None, pairs=None, explore="optimistic", epsilon=0.0, pin=None, values=None, groups=None, max_per_group=None))]
    fn propensities<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        shown: &Bound<PyAny>,
        eligible: Argument,
        exclude: Argument,
        pairs: Argument,
        #[pyo3(from_py_with = scalars::explore)] explore: &str,
        #[pyo3(from_py_with = scalars::epsilon)] epsilon: f64,
        pin: Argument,
        values: Argument,
        groups: Argument,
        max_per_group: Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        let rules = RuleArguments { pin, values, groups, max_per_group };
        let (size, seed, propensities) = (None, None, true);
        self.chances(
            x,
            shown,
            RequestArguments {
                size,
                eligible,
                exclude,
                pairs,
                explore,
                epsilon,
                seed,
                propensities,
                rules,
            },
        )
    }

    /// Learn from one request. `shown` is a `Slate`, or ids in display order.
    ///
    /// Give either `clicked`, the ids among them that were relevant, or `rewards`, a number in
    /// [0, 1] or a bool for each. A `Slate` carries its labels' pair rows; beside plain ids, give
    /// them in `pairs`.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(["news", "sport"], 2, size=2)
    /// >>> learner.update([0.5, 1.0], ["news", "sport"], clicked=["sport"])
    /// >>> learner.select([0.5, 1.0]).labels
    /// ['sport', 'news']
    #[pyo3(signature = (x, shown, *, clicked=None, rewards=None, pairs=None))]
    fn update(
        &self,
        x: &Bound<PyAny>,
        shown: &Bound<PyAny>,
        clicked: Argument,
        rewards: Argument,
        pairs: Argument,
    ) -> Outcome<()> {
        let readers = self.readers();
        let (row, ids) = (readers.row.row(x)?, ids::shown(shown)?);
        let (feedback, pairs) =
            (Feedback::new(clicked, rewards)?, readers.shown_pairs(pairs, shown, &ids)?);
        let shown = Shown { ids: &ids, pairs: pairs.as_deref() };
        self.learn(
            x.py(),
            |learner| learner.update_work(row.stored(), ids.len()),
            |learner, watch| learner.update(&row, shown, feedback.outcome(), watch),
        )
    }

    /// What `select` gives for each row of `X`, on up to `threads` threads.
    ///
    /// `size`, `eligible`, `exclude`, `pin`, `values` and `groups` are one for all rows, or one for
    /// each, and `pairs` is one for each. A sample draws anew for each row.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(5, 1, size=2).select_many([[0.1], [0.2]], size=[1, 3]).sizes.tolist()
    /// [1, 3]
    #[pyo3(signature = (X, *, size=None, eligible=None, exclude=None, pairs=None, explore="optimistic", seed=None, epsilon=0.0, propensities=false, pin=None, values=None, groups=None, max_per_group=None, threads=None))]
    fn select_many(
        &self,
        X: &Bound<PyAny>,
        size: Argument,
        eligible: Argument,
        exclude: Argument,
        pairs: Argument,
        #[pyo3(from_py_with = scalars::explore)] explore: &str,
        seed: Argument,
        #[pyo3(from_py_with = scalars::epsilon)] epsilon: f64,
        #[pyo3(from_py_with = scalars::propensities)] propensities: bool,
        pin: Argument,
        values: Argument,
        groups: Argument,
        max_per_group: Argument,
        threads: Argument,
    ) -> Outcome<Slates> {
        let held = self.readers().row.matrix(X)?;
        let rows = held.matrix()?;
        let rules = RuleArguments { pin, values, groups, max_per_group };
        let arguments = RequestArguments {
            size,
            eligible,
            exclude,
            pairs,
            explore,
            epsilon,
            seed,
            propensities,
            rules,
        };
        let batch = arguments.for_many(&self.readers(), rows.rows(), threads)?;
        let picks = self.lock.read(
            X.py(),
            |learner| learner.row_work(&rows, &batch).saturating_mul(rows.rows()),
            |learner, watch| learner.select_many(&rows, &batch, watch),
        )?;
        let pairs = batch.pairs.as_ref().map_or(0, |pairs| pairs.items().len());
        aside(X.py(), pairs, || drop(batch));
        Ok(Slates { picks, link: self.rule.link(), has_propensities: propensities })
    }

    /// `update` on each row of `X` in turn, all or nothing.
    ///
    /// `shown` is `Slates`, or ids for each row. Beside `Slates`, `rewards` may have the shape of
    /// its `indices`.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(3, 1, size=2)
    /// >>> learner.update_many([[0.1], [0.2]], [[0, 1], [1, 2]], clicked=[[1], []])
    /// >>> learner.shows.tolist()
    /// [1, 2, 1]
    #[pyo3(signature = (X, shown, *, clicked=None, rewards=None, pairs=None))]
    fn update_many<'py>(
        &self,
        X: &Bound<PyAny>,
        shown: &Bound<'py, PyAny>,
        clicked: Argument<'_, 'py>,
        rewards: Argument<'_, 'py>,
        pairs: Argument,
    ) -> Outcome<()> {
        let held = self.readers().row.matrix(X)?;
        let rows = held.matrix()?;
        let within = |name: &str, value: &Bound<'py, PyAny>| within_rows(name, value, rows.rows());
        let slates = within("shown", shown)?;
        let (shown, outcomes) = feedback::batch(
            &slates,
            optional("clicked", clicked, within)?.as_ref(),
            optional("rewards", rewards, within)?.as_ref(),
        )?;
        let pairs = feedback::batch_pairs(&self.readers(), pairs, &slates, &shown)?;
        let learned = self.learn(
            X.py(),
            |learner| learner.batch_work(&rows, shown.items().len()),
            |learner, watch| learner.update_many(&rows, &shown, pairs.as_ref(), &outcomes, watch),
        );
        aside(X.py(), shown.items().len(), || drop((shown, pairs, outcomes)));
        learned
    }

    /// Learn from fully labelled rows, all or nothing. `Y` has a column for each label.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(3, 1, size=2)
    /// >>> learner.update_full([[0.1], [0.2]], [[1, 0, 0], [1, 1, 0]])
    /// >>> learner.rounds, learner.clicks.tolist()
    /// (2, [2.0, 1.0, 0.0])
    fn update_full(this: &Bound<Self>, X: &Bound<PyAny>, Y: &Bound<PyAny>) -> Outcome<()> {
        let (held, labelled) =
            (this.get().readers().row.matrix(X)?, Borrowed::by_label("Y", Y, this)?);
        let (rows, rewards) = (held.matrix()?, labelled.matrix()?);
        this.get().learn(
            X.py(),
            |learner| learner.full_work(&rows),
            |learner, watch| learner.update_full(&rows, &rewards, watch),
        )
    }

    /// Every label's margin: K values for a row, n × K for a matrix.
    ///
    /// With `eligible` or `pairs`, as `select` takes them, it answers for those ids in that order.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(2, 1, size=1).margins([0.5]).tolist()
    /// [0.0, 0.0]
    #[pyo3(signature = (x, *, eligible=None, pairs=None))]
    fn margins<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        eligible: Argument,
        pairs: Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        self.values(x, eligible, pairs, Quantity::Margin)
    }

    /// Every label's width, shaped as `margins`. Optimism ranks by their sum.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(2, 1, size=1, exploration=0.7, base_rate=0.5).widths([0.0]).tolist()
    /// [1.4, 1.4]
    #[pyo3(signature = (x, *, eligible=None, pairs=None))]
    fn widths<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        eligible: Argument,
        pairs: Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        self.values(x, eligible, pairs, Quantity::Width)
    }

    /// Every label's chance of a click, shaped as `margins`.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(2, 1, size=1, base_rate=0.2).predict_proba([[0.5]]).round(3).tolist()
    /// [[0.2, 0.2]]
    #[pyo3(signature = (x, *, eligible=None, pairs=None))]
    fn predict_proba<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        eligible: Argument,
        pairs: Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        self.values(x, eligible, pairs, Quantity::Probability)
    }

    /// Fit the scaling to the rows of `X` and freeze it, instead of fitting to the first 256 rounds.
    ///
    /// Label features are fitted to the catalogue, and pair features to any rows in `pairs`.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(2, 1, size=1)
    /// >>> learner.calibrate([[20.0], [35.0], [60.0]])
    /// >>> learner.options["covariance"]
    /// 'full'
    #[pyo3(signature = (X, *, pairs=None))]
    fn calibrate(&self, X: &Bound<PyAny>, pairs: Argument) -> Outcome<()> {
        let held = self.readers().row.matrix(X)?;
        let rows = held.matrix()?;
        let pairs = optional("pairs", pairs, |name, pairs| {
            let readers = self.readers();
            let reader = readers.pair_reader()?;
            reader.about(name, reader.matrix(pairs, None))
        })?;
        let pairs = pairs.as_ref().map(Borrowed::matrix).transpose()?;
        self.learn(
            X.py(),
            |_| LONG_WORK,
            |learner, watch| learner.calibrate(&rows, pairs.as_ref(), watch),
        )
    }

    /// Count all past evidence `keep` times: 1 forgets nothing, and 0 everything.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(1, 0, size=1)
    /// >>> learner.update([], [0], clicked=[0])
    /// >>> learner.decay(0)
    /// >>> learner.predict_proba([]).tolist()
    /// [0.5]
    fn decay(&self, keep: &Bound<PyAny>) -> Outcome<()> {
        self.change(keep.py(), Change::Decay(real("keep", keep)?))
    }

    /// Add new labels, which start at the prior and go last in label order.
    ///
    /// With label features, `ids` maps them to their rows, or `rows` has one for each.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(["news"], 0, size=1)
    /// >>> learner.add_labels(["sport"])
    /// >>> learner.labels
    /// ['news', 'sport']
    #[pyo3(signature = (ids, rows=None))]
    fn add_labels(&self, ids: &Bound<PyAny>, rows: Argument) -> Outcome<()> {
        self.change(ids.py(), Change::Add(self.readers().changed_labels(ids, rows)?))
    }

    /// Remove labels and all that was learned of them.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(["news", "sport"], 0, size=1)
    /// >>> learner.remove_labels(["news"])
    /// >>> learner.labels
    /// ['sport']
    fn remove_labels(&self, ids: &Bound<PyAny>) -> Outcome<()> {
        self.change(ids.py(), Change::Remove(ids::ids("ids", ids)?))
    }

    /// Add and remove whatever it takes for the catalogue to be `ids`.
    ///
    /// It takes rows as `add_labels` does, and the labels that stay take theirs too.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(["news", "sport"], 0, size=1)
    /// >>> learner.set_labels(["music", "sport"])
    /// >>> learner.labels
    /// ['sport', 'music']
    #[pyo3(signature = (ids, rows=None))]
    fn set_labels(&self, ids: &Bound<PyAny>, rows: Argument) -> Outcome<()> {
        self.change(ids.py(), Change::Set(self.readers().changed_labels(ids, rows)?))
    }

    /// Give labels new rows, as `add_labels` takes them. What each has learned for itself stays.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner({"hat": [20], "coat": [90]}, 0, label_features=["price"], size=1)
    /// >>> learner.set_label_rows({"coat": {"price": 20}})
    /// >>> len(set(learner.widths([])))
    /// 1
    #[pyo3(signature = (ids, rows=None))]
    fn set_label_rows(&self, ids: &Bound<PyAny>, rows: Argument) -> Outcome<()> {
        self.change(ids.py(), Change::SetRows(self.readers().changed_labels(ids, rows)?))
    }

    /// Add features, given as the learner's own were. They start at the prior and go last.
    ///
    /// `of` is "row", "label" or "pair". A row may leave them out, and is then treated as before.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(2, ["age"], size=1)
    /// >>> learner.add_features(["income"])
    /// >>> learner.features
    /// ['age', 'income']
    #[pyo3(signature = (spec, *, of="row"))]
    fn add_features(
        &self,
        spec: &Bound<PyAny>,
        #[pyo3(from_py_with = scalars::of)] of: &str,
    ) -> Outcome<()> {
        let addition = reshape::features(spec, of)?;
        self.add_columns(&self.lock.turn(spec.py())?, spec.py(), addition, Change::apply)
    }

    /// Add categories to the feature `name`, as `add_features` adds features.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(2, {"device": ["phone"]}, size=1)
    /// >>> learner.add_categories("device", ["tablet"])
    /// >>> learner.features
    /// {'device': ['phone', 'tablet']}
    #[pyo3(signature = (name, values, *, of="row"))]
    fn add_categories(
        &self,
        name: &Bound<PyAny>,
        values: &Bound<PyAny>,
        #[pyo3(from_py_with = scalars::of)] of: &str,
    ) -> Outcome<()> {
        let addition = reshape::categories(name, values, of)?;
        self.add_columns(&self.lock.turn(name.py())?, name.py(), addition, Change::apply)
    }

    /// Change options that need no relearning.
    ///
    /// Those are the slate's, within its kind, `exploration`, `growth`, `sampling`, `examination`
    /// and `unknown`; and the paper's `alpha`, `delta` and `norm_bound`.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(5, 0, size=1)
    /// >>> learner.set_options(size=3)
    /// >>> len(learner.select([]))
    /// 3
    #[pyo3(signature = (**options))]
    fn set_options(&self, py: Python, options: Option<Bound<PyDict>>) -> Outcome<()> {
        let (given, turn) = (options.unwrap_or_else(|| PyDict::new(py)), self.lock.turn(py)?);
        let new = reshape::options(&turn, &given)?;
        turn.write(py, 0, |learner, _| learner.set_options(new))
    }

    /// Each feature's share of a label's margin for the row `x`, by name.
    ///
    /// With pair features, `pairs` has the label's row, as `update` takes it.
    ///
    /// >>> from shortlist import Learner
    /// >>> learner = Learner(["news"], {"device": ["phone", "desk"]}, size=1)
    /// >>> list(learner.explain({"device": "phone"}, "news").own)
    /// ['(intercept)', 'device=phone']
    #[pyo3(signature = (x, label, *, pairs=None))]
    fn explain<'py>(
        &self,
        x: &Bound<'py, PyAny>,
        label: &Bound<PyAny>,
        pairs: Argument,
    ) -> Outcome<Bound<'py, PyAny>> {
        explain::explain(&self.lock, &self.readers(), x, label, pairs)
    }

    /// A label's weights on scaled rows, by name: its own, plus what the shared model gives it.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner(["news"], ["age"], size=1).weights("news")
    /// {'(intercept)': 0.0, 'age': 0.0}
    fn weights<'py>(&self, label: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyDict>> {
        explain::weights(&self.lock, label)
    }

    /// The bytes that `save` writes.
    ///
    /// >>> from shortlist import Learner
    /// >>> Learner.from_bytes(Learner(2, 1, size=1).to_bytes()).labels
    /// [0, 1]
    fn to_bytes<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        let buffer = py.import("io")?.call_method0("BytesIO")?;
        self.stream(py, buffer.getattr("write")?)?;
        Ok(buffer.call_method0("getvalue")?)
    }

    /// The ids in label order, as a new list.
    #[getter]
    fn labels<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyList>> {
        let labels =
            self.look(py, 10, |learner| by_label(learner, learner.labels().cloned()))??;
        Ok(results::to_list(py, labels.iter())?)
    }

    /// The features as they were given: a count, names, a schema, or `Hashed`.
    #[getter]
    fn features<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        features::to_python(py, &self.readers().row.features)
    }

    /// The labels' features as they were given, or None.
    #[getter]
    fn label_features<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.readers()
            .label
            .as_ref()
            .map(|it| features::to_python(py, &it.rows.features))
            .transpose()
    }

    /// The pair features as they were given, or None.
    #[getter]
    fn pair_features<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.readers()
            .pair
            .as_ref()
            .map(|it| features::to_python(py, &it.rows.features))
            .transpose()
    }

    /// The number of updates so far.
    #[getter]
    fn rounds(&self, py: Python) -> Outcome<u64> {
        self.look(py, 0, Learner::rounds)
    }

    /// "default", or "paper" for a learner from `Learner.paper`.
    #[getter]
    fn rule(&self) -> &'static str {
        if matches!(self.rule, Rule::Paper(_)) { "paper" } else { "default" }
    }

    /// The constructor's keyword arguments, with what has been chosen for those left open.
    #[getter]
    fn options<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyDict>> {
        check_room(self.look(py, 0, |it| it.options().examination.as_ref().map_or(0, Vec::len))?)?;
        let chosen = self.look(py, 0, Learner::chosen_options)?;
        Ok(options::to_dict(py, &chosen)?)
    }

    /// The bytes of memory that the learner has allocated.
    #[getter]
    fn nbytes(&self, py: Python) -> Outcome<usize> {
        self.look(py, 10, Learner::nbytes)
    }

    /// How often each label was shown, in label order.
    #[getter]
    fn shows<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<i64>>> {
        let shows = |learner: &Learner| by_label(learner, learner.shows().map(|n| n as i64));
        Ok(self.look(py, 10, shows)??.into_pyarray(py))
    }

    /// The sum of each label's rewards, in label order.
    #[getter]
    fn clicks<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyArray1<f64>>> {
        Ok(self.look(py, 10, |learner| by_label(learner, learner.clicks()))??.into_pyarray(py))
    }

    /// Passes the bytes of `to_bytes` to `write`, piece by piece.
    #[pyo3(name = "_stream")]
    fn stream(&self, py: Python, write: Bound<PyAny>) -> Outcome<()> {
        let write = write.unbind();
        let mut sink = |piece: &[u8]| call_back(&write, (piece,));
        self.lock.read(py, |_| LONG_WORK, |learner, _| learner.save(&mut sink))
    }

    /// The three kinds of features that it was built with, and the arguments of each addition.
    fn _history<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        reshape::history(py, &self.look(py, 0, |learner| learner.inputs().clone())?)
    }

    /// A `decay` that frees no cell, for the replay of a log whose decays did not.
    fn _decay_keeping_cells(&self, keep: &Bound<PyAny>) -> Outcome<()> {
        let (py, keep) = (keep.py(), real("keep", keep)?);
        self.lock.write(py, Learner::decay_work, |learner, watch| learner.decay(keep, false, watch))
    }

    /// A copy whose hashed features record the names that `hashed` does.
    fn _with_hashed(&self, hashed: &Bound<PyAny>) -> Outcome<State> {
        let features = features::features("hashed", hashed)?;
        let mut copy = self.look(hashed.py(), 10, Learner::fork)??;
        copy.set_hashed(features)?;
        Ok(State::new(copy))
    }

    /// The widths finished, the widths abandoned, and the bytes read in a `select` on `x`.
    fn _effort(&self, x: &Bound<PyAny>) -> Outcome<(usize, usize, usize)> {
        let row = self.readers().row.row(x)?;
        let effort = self.look(x.py(), 0, |learner| learner.select_effort(&row))??;
        Ok((effort.exact, effort.abandoned, effort.bytes))
    }

    /// Runs this learner's kernels at one of `simd_levels()`.
    fn _use_simd(&self, py: Python, name: &str) -> Outcome<()> {
        let level = Level::available().find(|level| level.name() == name);
        let level =
            level.ok_or_else(|| Error::Value(format!("this CPU has no SIMD level {name:?}")))?;
        self.lock.write(
            py,
            |_| 0,
            |learner, _| {
                learner.set_level(level);
                Ok(())
            },
        )
    }
}
