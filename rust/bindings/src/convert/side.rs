//! Label rows and pair rows: a row for each of some ids, in a mapping or in a matrix beside them.

use std::sync::Arc;

use numpy::{PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList, PyMapping};
use shortlist_core::input::{Features, Row, Side};
use shortlist_core::learner::options::Missing;
use shortlist_core::learner::{Fit, Inputs, Labels, Rescaled, ScalingNews};
use shortlist_core::slate::Pick;
use shortlist_core::{Error, Id, ensure, vec_with_room};

use super::request::Argument;
use super::rows::{Borrowed, RowReader};
use super::scalars::optional;
use super::{Pacer, aside, check_order, each_item, ids};
use crate::errors::{Outcome, warn, wrong_type};
use crate::results::{self, check_room};
use crate::slate::Slate;

/// Reads each kind of row for one learner.
pub struct Readers {
    pub row: RowReader,
    pub label: Option<SideReader>,
    pub pair: Option<SideReader>,
}

pub struct SideReader {
    pub rows: RowReader,
    /// "label" or "pair".
    kind: &'static str,
    /// Whether there is or once was only one feature, whose value needs no row around it.
    is_single: bool,
}

/// SciPy's dok classes are dicts too.
pub fn as_mapping<'a, 'py>(value: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, PyMapping>> {
    if value.is_exact_instance_of::<PyList>() || value.cast_exact::<numpy::PyUntypedArray>().is_ok()
    {
        return None;
    }
    let is_sparse = || value.hasattr(intern!(value.py(), "tocsr")).unwrap_or(false);
    value.cast().ok().filter(|_| value.is_exact_instance_of::<PyDict>() || !is_sparse())
}

/// Whether it is a table or a column of pandas.
fn is_indexed(value: &Bound<PyAny>) -> bool {
    value.hasattr(intern!(value.py(), "loc")).unwrap_or(false)
}

/// Refuses a set of ids beside rows that do not name theirs.
#[inline]
pub fn check_beside((name, ids): (&str, Argument), rows: Argument) -> Outcome<()> {
    match rows {
        Some(rows) if !rows.is_none() && as_mapping(rows).is_none() => {
            check_order(name, ids, "the rows beside it are")
                .or_else(|failure| if is_indexed(rows) { Ok(()) } else { Err(failure) })
        }
        _ => Ok(()),
    }
}

impl SideReader {
    /// The keys of a mapping, and their rows.
    fn keyed(&self, name: &str, mapping: &Bound<PyMapping>) -> Outcome<(Vec<Id>, Vec<Row>)> {
        let py = mapping.py();
        let all = each_item(name, &mapping.call_method0(intern!(py, "items"))?, "", |item| {
            let id = ids::id(name, &item.get_item(0)?)?;
            let row = self.row(name, &id, &item.get_item(1)?)?;
            Ok((id, row))
        })?;
        Ok(aside(py, all.len(), || all.into_iter().unzip()))
    }

    fn row(&self, name: &str, id: &Id, value: &Bound<PyAny>) -> Outcome<Row> {
        let place = || format!("{name}[{id}]");
        let py = value.py();
        let row = if !self.is_single || value.is_exact_instance_of::<PyDict>() {
            self.rows.row(value)
        } else if value.is_instance_of::<PyFloat>() {
            self.rows.row(PyList::new(py, [value])?.as_any())
        } else {
            self.rows.row(&self.rows.ask(py, "single", (value,))?)
        };
        row.map_err(|failure| {
            failure.reworded(|error| error.about("the row", self.kind).within(place()))
        })
    }

    /// The rows that go with some ids, or with every label.
    pub fn beside(
        &self,
        name: &str,
        value: &Bound<PyAny>,
        ids: Option<&[Id]>,
    ) -> Outcome<Vec<Row>> {
        let py = value.py();
        if let Some((mapping, ids)) = as_mapping(value).zip(ids) {
            let (mut rows, mut pacer) = (vec_with_room(ids.len(), "rows")?, Pacer::default());
            for id in ids {
                if rows.len() % 1024 == 1023 {
                    pacer.take(py)?;
                }
                let key = results::to_python(py, id);
                ensure!(mapping.contains(&key)?, "{name} has no row for the label {id}");
                rows.push(self.row(name, id, &mapping.get_item(key)?)?);
            }
            return Ok(rows);
        }
        let read = || {
            let held = self.matrix(value, ids)?;
            if let Borrowed::Rows(rows) = held {
                return Ok(rows);
            }
            let matrix = held.matrix()?;
            self.rows.features.check_columns("X", &matrix)?;
            check_room(matrix.rows().saturating_mul(2 + matrix.mean_stored() / 6))?;
            let mut rows = vec_with_room(matrix.rows(), "rows")?;
            aside(py, matrix.rows(), || {
                (0..matrix.rows()).try_for_each(|i| {
                    let mut row = Row::default();
                    matrix.read(i, &mut row).map_err(|error| error.in_row(i))?;
                    rows.push(row);
                    Ok::<_, Error>(())
                })
            })?;
            Ok(rows)
        };
        self.about(name, read())
    }

    pub fn matrix<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        ids: Option<&[Id]>,
    ) -> Outcome<Borrowed<'py>> {
        let py = value.py();
        if let Ok(array) = value.cast_exact::<PyArray2<f64>>()
            && array.is_c_contiguous()
            && array.is_aligned()
            && matches!(*self.rows.features, Features::Count(_) | Features::Grown(_))
        {
            return Ok(Borrowed::F64(array.try_readonly().map_err(PyErr::from)?));
        }
        let ids = ids.filter(|_| is_indexed(value));
        let ids = ids.map(|ids| results::to_list(py, ids.iter())).transpose()?;
        self.rows.matrix(&self.rows.ask(py, "beside", (value, ids))?)
    }

    /// Makes an error about rows name this argument.
    pub fn about<T>(&self, name: &str, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|failure| failure.reworded(|error| error.about(name, self.kind)))
    }
}

impl Readers {
    pub fn new(py: Python, inputs: &Inputs, missing: Missing) -> PyResult<Self> {
        let side = |features: &Option<Arc<Features>>, kind| {
            let is_single = features.iter().flat_map(|it| it.stages()).any(|stage| stage.0 == 1);
            let rows = features.clone().map(|features| RowReader::new(py, features, missing));
            PyResult::Ok(rows.transpose()?.map(|rows| SideReader { rows, kind, is_single }))
        };
        Ok(Self {
            row: RowReader::new(py, inputs.row.clone(), missing)?,
            label: side(&inputs.label, "label")?,
            pair: side(&inputs.pair, "pair")?,
        })
    }

    /// A mapping of ids to rows, or what `plain` reads as ids, with any rows beside them.
    pub fn labels(
        &self,
        (name, value): (&str, &Bound<PyAny>),
        (rows_name, rows): (&str, Argument),
        plain: impl FnOnce(&Bound<PyAny>) -> Outcome<Vec<Id>>,
    ) -> Outcome<Labels> {
        let (mapping, rows) = (as_mapping(value), rows.filter(|rows| !rows.is_none()));
        let Some(reader) = &self.label else {
            if mapping.is_some() {
                return Err(wrong_type(
                    name,
                    value,
                    "it must be a list of ids, since there are no label_features for their rows",
                ));
            }
            ensure!(rows.is_none(), "{rows_name} is given, but the learner has no label_features");
            return Ok(plain(value)?.into());
        };
        if let Some(mapping) = mapping {
            ensure!(
                rows.is_none(),
                "{name} is a mapping, which holds the rows: leave out {rows_name}"
            );
            return reader.keyed(name, mapping).map(|(ids, rows)| Labels { ids, rows: Some(rows) });
        }
        check_beside((name, Some(value)), rows)?;
        let ids = plain(value)?;
        let rows = rows.map(|rows| reader.beside(rows_name, rows, Some(&ids))).transpose()?;
        Ok(Labels { ids, rows })
    }

    /// The arguments of `add_labels` and its like.
    pub fn changed_labels(&self, ids: &Bound<PyAny>, rows: Argument) -> Outcome<Labels> {
        self.labels(("ids", ids), ("rows", rows), |value| ids::ids("ids", value))
    }

    pub fn pair_reader(&self) -> Outcome<&SideReader> {
        let missing =
            || Error::Value("pairs is given, but the learner has no pair_features".into());
        Ok(self.pair.as_ref().ok_or_else(missing)?)
    }

    /// A request's pair rows. If it has no eligible ids, those become the keys of a mapping, or the
    /// index of a pandas table.
    #[inline]
    pub fn pairs(
        &self,
        pairs: Argument,
        eligible: &mut Option<Vec<Id>>,
    ) -> Outcome<Option<Vec<Row>>> {
        let Some(pairs) = pairs.filter(|pairs| !pairs.is_none()) else { return Ok(None) };
        let reader = self.pair_reader()?;
        if let Some(mapping) = as_mapping(pairs).filter(|_| eligible.is_none()) {
            let (ids, rows) = reader.keyed("pairs", mapping)?;
            *eligible = Some(ids);
            return Ok(Some(rows));
        }
        if eligible.is_none() && is_indexed(pairs) {
            let index = reader.rows.ask(pairs.py(), "index", (pairs,)).map_err(Into::into);
            *eligible =
                optional("the index of pairs", Some(&reader.about("pairs", index)?), ids::ids)?;
        }
        reader.beside("pairs", pairs, eligible.as_deref()).map(Some)
    }

    /// The pair rows of the labels that were shown: those given, or else those that a slate carries.
    #[inline]
    pub fn shown_pairs(
        &self,
        pairs: Argument,
        shown: &Bound<PyAny>,
        ids: &[Id],
    ) -> Outcome<Option<Vec<Row>>> {
        if let Some(pairs) = pairs.filter(|pairs| !pairs.is_none()) {
            return self.pair_reader()?.beside("pairs", pairs, Some(ids)).map(Some);
        }
        let slate = self.pair.as_ref().and_then(|_| shown.cast_exact::<Slate>().ok());
        Ok(slate.and_then(|slate| carried_pairs(&slate.get().picks)))
    }

    #[inline]
    pub fn follow(&self, fits: Option<[Fit; 2]>) {
        let Some([of_rows, of_pairs]) = fits else { return };
        self.row.follow(of_rows);
        if let Some(pair) = &self.pair {
            pair.rows.follow(of_pairs);
        }
    }

    pub fn take_over(&self, old: &Self) {
        self.row.take_over(&old.row);
        for (new, old) in self.label.iter().zip(&old.label).chain(self.pair.iter().zip(&old.pair)) {
            new.rows.take_over(&old.rows);
        }
    }

    /// Tells the user of the columns that were rescaled.
    #[inline]
    pub fn warn(&self, py: Python, ScalingNews { rescaled, fits }: ScalingNews) {
        self.follow(fits);
        for Rescaled { side, column } in rescaled {
            let (reader, kind) = match (side, &self.label, &self.pair) {
                (Side::Label, Some(label), _) => (&label.rows, "label feature"),
                (Side::Pair, _, Some(pair)) => (&pair.rows, "pair feature"),
                _ => (&self.row, "feature"),
            };
            let message = format!(
                "the {kind} {} did not suit its scaling, and has been given a new one: it is \
                 optional, began late, or has changed its range or units. If that is a surprise, \
                 check its source",
                reader.describe(column)
            );
            warn(py, &message);
        }
    }
}

pub fn carried_pairs(picks: &[Pick]) -> Option<Vec<Row>> {
    picks.iter().map(|pick| pick.pair.as_deref().cloned()).collect()
}
