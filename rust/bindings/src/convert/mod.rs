//! Python values to the core's types, and back. All of it runs before or after the lock is held.

pub mod choice;
mod encode;
pub mod features;
pub mod feedback;
pub mod ids;
pub mod options;
pub mod request;
pub mod rows;
mod rules;
pub mod scalars;
pub mod side;
mod tokens;

use std::time::{Duration, Instant};

use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyFrozenSet, PyIterator, PyList, PyMapping, PySet, PyString, PyTuple,
};
use shortlist_core::base::memory;
use shortlist_core::{Error, MAX_LABELS, ensure};

use crate::errors::{Outcome, wrong_type};
use crate::results::check_room;

/// A larger array becomes Python values a piece at a time, so that other threads can run between.
const ARRAY_PIECE: usize = 1 << 14;

/// Whether it is a set, whose order may differ from one process to the next.
#[inline]
pub fn is_set(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>()
}

/// Refuses a set of ids, or a list that holds one, where something else goes by their order.
#[inline]
pub fn check_order(name: &str, ids: Option<&Bound<PyAny>>, user: &str) -> Outcome<()> {
    let Some(ids) = ids else { return Ok(()) };
    let first = ids.cast_exact::<PyList>().ok().and_then(|list| list.iter().next());
    if let Some(set) = Some(ids).into_iter().chain(&first).find(|it| is_set(it)) {
        return Err(wrong_type(
            name,
            set,
            &format!("it must be a list, since {user} in its order"),
        ));
    }
    Ok(())
}

/// Does something that needs no Python for so many items, and lets the GIL go if they are many.
#[inline]
pub fn aside<R: Send>(py: Python, items: usize, work: impl FnOnce() -> R + Send) -> R {
    if items > ARRAY_PIECE { py.detach(work) } else { work() }
}

/// Appends to a list that is as long as the user's input.
pub fn push<T>(list: &mut Vec<T>, item: T) -> Outcome<()> {
    memory::reserve(list, 1, "an argument's items")?;
    list.push(item);
    Ok(())
}

/// The items of a collection, which text and mappings are not. `right` says what would do.
pub fn items<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
) -> Outcome<Bound<'py, PyIterator>> {
    let py = value.py();
    if value.is_exact_instance_of::<PyList>() || value.is_exact_instance_of::<PyTuple>() {
        return Ok(value.try_iter()?);
    }
    let text = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>();
    // A table iterates over its columns, or their names.
    if text || value.cast::<PyMapping>().is_ok() || value.hasattr(intern!(py, "columns"))? {
        return Err(wrong_type(name, value, right));
    }
    // Arrays give up plain Python values faster than their own scalars.
    let mut plain = value.clone();
    if value.is_instance_of::<PyUntypedArray>()
        && value.getattr(intern!(py, "size"))?.gt(ARRAY_PIECE)?
    {
        return Ok(py
            .import("shortlist._arrays")?
            .call_method1("items", (value, ARRAY_PIECE))?
            .try_iter()?);
    }
    if let Some(tolist) = value.getattr_opt(intern!(py, "tolist"))? {
        plain = tolist.call0()?;
    } else if let Some(to_pylist) = value.getattr_opt(intern!(py, "to_pylist"))? {
        plain = to_pylist.call0()?;
    }
    plain.try_iter().map_err(|_| wrong_type(name, value, right))
}

/// Converts each item of a collection that has an item for each of some labels.
#[inline]
pub fn each_item<'py, T>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
    convert: impl Fn(&Bound<'py, PyAny>) -> Outcome<T>,
) -> Outcome<Vec<T>> {
    let too_many = || Error::Value(format!("{name} has more than the limit of 10 million items"));
    if let Ok(list) = value.cast_exact::<PyList>()
        && list.len() <= 4096
    {
        let mut converted = Vec::with_capacity(list.len());
        for item in list {
            converted.push(convert(&item)?);
        }
        return Ok(converted);
    }
    let (all, mut converted) = (items(name, value, right)?, Vec::new());
    if value.len().is_ok_and(|len| len > MAX_LABELS) {
        return Err(too_many().into());
    }
    let mut pacer = Pacer::default();
    for (i, item) in all.enumerate() {
        if i == MAX_LABELS {
            return Err(too_many().into());
        }
        push(&mut converted, convert(&item?)?)?;
        if i % 1024 == 1023 {
            pacer.take(value.py())?;
        }
    }
    check_room(converted.len())?;
    Ok(converted)
}

/// Visits each item of a collection that has an item for each row.
pub fn each_row<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    right: &str,
    mut visit: impl FnMut(usize, &Bound<'py, PyAny>) -> Outcome<()>,
) -> Outcome<()> {
    if is_set(value) {
        return Err(wrong_type(name, value, right));
    }
    let mut pacer = Pacer::default();
    for (i, item) in items(name, value, right)?.enumerate() {
        visit(i, &item?).map_err(|failure| failure.in_row(i))?;
        if i % 16 == 15 {
            pacer.take(value.py())?;
        }
    }
    Ok(())
}

/// Refuses an argument that has more items than X has rows, having read no more than one too many.
/// So an endless iterator is an error, and does not fill the memory.
pub fn within_rows<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
    rows: usize,
) -> Outcome<Bound<'py, PyAny>> {
    if let Ok(given) = value.len() {
        // Text, a mapping or a table is refused later, for its type.
        let listed = given > rows && items(name, value, "").is_ok();
        ensure!(!listed, "{name} has {given} rows, but X has {rows}");
    } else if let Ok(all) = value.try_iter() {
        let first = PyList::empty(value.py());
        for item in all {
            ensure!(first.len() < rows, "{name} has more rows than X, which has {rows}");
            first.append(item?)?;
        }
        return Ok(first.into_any());
    }
    Ok(value.clone())
}

/// Lets Ctrl-C and other threads in while a long list is converted.
#[derive(Default)]
struct Pacer(Option<Instant>);

impl Pacer {
    /// Getting the GIL back from a busy thread takes 5 ms, so it is let go no more often than this.
    const HELD: Duration = Duration::from_millis(6);

    fn take(&mut self, py: Python) -> Outcome<()> {
        if self.0.get_or_insert_with(Instant::now).elapsed() >= Self::HELD {
            py.detach(|| ());
            self.0 = None;
        }
        py.check_signals()?;
        Ok(memory::check()?)
    }
}
