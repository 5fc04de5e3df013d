//! What the Python side relies on in whatever a parser returns.

pub mod saved;

use shortlist_readers::{MAX_VALUE, ReadError, SparseRows};

pub fn check_rows(rows: &SparseRows, columns: u64) {
    assert_eq!(rows.indptr[0], 0);
    assert_eq!(rows.indptr[rows.rows()] as usize, rows.values.len());
    assert_eq!(rows.indices.len(), rows.values.len());
    for span in rows.indptr.windows(2) {
        assert!(rows.indices[span[0] as usize..span[1] as usize].is_sorted_by(|a, b| a < b));
    }
    assert!(rows.indices.iter().all(|&index| (0..columns as i64).contains(&index.into())));
    assert!(rows.values.iter().all(|value| value.is_nan() || value.abs() <= MAX_VALUE));
}

/// An error is one short line, with none of the file's control characters.
pub fn check_error(error: &ReadError) {
    let message = error.to_string();
    assert!(message.len() < 1500 && !message.contains(char::is_control), "{message:?}");
}
