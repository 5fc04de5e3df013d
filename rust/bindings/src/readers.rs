//! The parsers behind `shortlist.datasets`, fed from an iterator of decoded text.

use std::convert::Infallible;

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use shortlist_core::hash::token_column;
use shortlist_core::input::for_each_word;
use shortlist_readers::{ReadError, SparseRows, arff, delimited, libsvm};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_arff, module)?)?;
    module.add_function(wrap_pyfunction!(read_libsvm, module)?)?;
    module.add_function(wrap_pyfunction!(split_columns, module)?)?;
    module.add_function(wrap_pyfunction!(parse_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(split_words, module)?)?;
    module.add_function(wrap_pyfunction!(token_columns, module)?)
}

/// Parses ARFF. A broken file raises `ValueError(problem, line)`.
#[pyfunction]
fn read_arff<'py>(chunks: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let py = chunks.py();
    let mut reader = arff::Reader::default();
    feed(chunks, |text| reader.feed(text))?;
    let file = reader.finish().map_err(to_python)?;
    let attributes = file.attributes.into_iter().map(|attribute| {
        let kind = match attribute.kind {
            arff::Kind::Numeric => "numeric",
            arff::Kind::Nominal => "nominal",
            arff::Kind::Text => "text",
            arff::Kind::Date => "date",
        };
        (attribute.name, kind, attribute.values, attribute.line)
    });
    let parts = PyDict::new(py);
    parts.set_item("relation", file.relation)?;
    parts.set_item("attributes", attributes.collect::<Vec<_>>())?;
    parts.set_item("rows", arrays(py, file.rows))?;
    parts.set_item("lines", file.lines.into_pyarray(py))?;
    parts.set_item("sparse", file.sparse)?;
    parts.set_item("weighted", file.weighted)?;
    Ok(parts)
}

/// Parses LIBSVM to features and labels, each with the number of its first column and its count
/// of columns. A broken file raises `ValueError(problem, line)`.
#[pyfunction]
fn read_libsvm<'py>(
    chunks: &Bound<'py, PyAny>,
    labels: Option<u64>,
) -> PyResult<[(Arrays<'py>, u64, u64); 2]> {
    let mut reader = libsvm::Reader::new(labels);
    feed(chunks, |text| reader.feed(text))?;
    let file = reader.finish().map_err(to_python)?;
    Ok([(file.features, file.feature_numbering), (file.labels, file.label_numbering)]
        .map(|(rows, numbering)| (arrays(chunks.py(), rows), numbering.first, numbering.count)))
}

/// For plain rows, how many lines come before each, and each column's cells joined by NUL.
#[pyfunction]
fn split_columns<'py>(
    py: Python<'py>,
    text: &str,
    delimiter: char,
    width: usize,
) -> Option<(Bound<'py, PyArray1<i64>>, Vec<String>)> {
    let delimiter = u8::try_from(delimiter).ok()?;
    let columns = py.detach(|| delimited::split_columns(text, delimiter, width))?;
    Some((columns.lines.into_pyarray(py), columns.cells))
}

/// The numbers in runs of cells that are joined by NUL, if all are plain numbers or gaps.
#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 extracts a list by value")]
fn parse_numbers(
    py: Python<'_>,
    runs: Vec<PyBackedStr>,
    decimal: char,
) -> Option<Bound<'_, PyArray1<f64>>> {
    let decimal = u8::try_from(decimal).ok()?;
    let numbers = py.detach(|| delimited::parse_numbers(runs.iter().map(|run| &**run), decimal))?;
    Some(numbers.into_pyarray(py))
}

/// The words of a text, as a learner finds them.
#[pyfunction]
fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let Ok(()) = for_each_word(text, |word| {
        words.push(word.to_owned());
        Ok::<_, Infallible>(())
    });
    words
}

/// The column that each token adds to.
#[pyfunction]
fn token_columns(
    py: Python<'_>,
    tokens: Vec<PyBackedStr>,
    buckets: std::num::NonZeroU32,
) -> Bound<'_, PyArray1<u32>> {
    PyArray1::from_iter(
        py,
        tokens.into_iter().map(|token| token_column(&token, buckets.get() as usize)),
    )
}

fn feed(
    chunks: &Bound<'_, PyAny>,
    mut read: impl FnMut(&str) -> Result<(), ReadError> + Send,
) -> PyResult<()> {
    for chunk in chunks.try_iter()? {
        let text: PyBackedStr = chunk?.extract()?;
        chunks.py().detach(|| read(&text)).map_err(to_python)?;
    }
    Ok(())
}

type Arrays<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i64>>);

fn arrays(py: Python<'_>, rows: SparseRows) -> Arrays<'_> {
    (rows.values.into_pyarray(py), rows.indices.into_pyarray(py), rows.indptr.into_pyarray(py))
}

fn to_python(error: ReadError) -> PyErr {
    match error {
        ReadError::Broken { line, problem } => PyValueError::new_err((problem, line)),
        ReadError::OutOfMemory => PyMemoryError::new_err(error.to_string()),
    }
}
