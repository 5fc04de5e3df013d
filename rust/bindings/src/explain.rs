//! `Learner.explain` and `Learner.weights`.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use shortlist_core::learner::{Explanation, LONG_WORK, Tokens};
use shortlist_core::{Learner, ensure};

use crate::convert::ids;
use crate::convert::request::Argument;
use crate::convert::side::{Readers, as_mapping};
use crate::errors::Outcome;
use crate::lock::Lock;
use crate::results;

pub fn explain<'py>(
    lock: &Lock,
    readers: &Readers,
    x: &Bound<'py, PyAny>,
    label: &Bound<PyAny>,
    pairs: Argument,
) -> Outcome<Bound<'py, PyAny>> {
    let (py, row, id) = (x.py(), readers.row.row(x)?, ids::one_id("label", label)?);
    let (tokens, mut pair, mut pair_tokens) = (readers.row.tokens(x)?, None, Tokens::new());
    if let Some(pairs) = pairs {
        let reader = readers.pair_reader()?;
        let mut rows = reader.beside("pairs", pairs, Some(std::slice::from_ref(&id)))?;
        ensure!(
            rows.len() == 1,
            "pairs has {} rows: give that of this label alone, or a mapping from ids",
            rows.len()
        );
        pair = rows.pop();
        if let Some(mapping) = as_mapping(pairs) {
            pair_tokens = reader.rows.tokens(&mapping.get_item(label)?)?;
        }
    }
    let work = |learner: &Learner| learner.explain_work(row.stored());
    let Explanation { margin, estimate, own, shared } = lock.read(py, work, |learner, watch| {
        learner.explain(&row, &id, pair.as_ref(), [&tokens, &pair_tokens], watch)
    })?;
    let fields = (
        results::to_python(py, &id),
        margin,
        estimate,
        own.into_py_dict(py)?,
        shared.into_py_dict(py)?,
    );
    Ok(py.import("shortlist._explanation")?.call_method1("Explanation", fields)?)
}

pub fn weights<'py>(lock: &Lock, label: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyDict>> {
    let (py, id) = (label.py(), ids::one_id("label", label)?);
    Ok(lock
        .read(py, |_| LONG_WORK, |learner, watch| learner.named_weights(&id, watch))?
        .into_py_dict(py)?)
}
