//! Many rows, borrowed from the caller.

use super::Row;
use crate::base::{Result, ensure};

/// Compressed sparse rows, which are checked as they are read. Their indices may be unsorted or
/// repeated.
#[derive(Debug, Clone, Copy)]
pub struct Csr<'a> {
    pub indptr: &'a [i64],
    pub indices: &'a [i64],
    pub data: &'a [f64],
    pub columns: usize,
}

/// Dense values lie row after row.
#[derive(Debug, Clone, Copy)]
pub enum Matrix<'a> {
    F64 { values: &'a [f64], rows: usize, columns: usize },
    F32 { values: &'a [f32], rows: usize, columns: usize },
    U8 { values: &'a [u8], rows: usize, columns: usize },
    Csr(Csr<'a>),
    Rows(&'a [Row]),
}

impl Matrix<'_> {
    pub fn rows(&self) -> usize {
        match *self {
            Self::F64 { rows, .. } | Self::F32 { rows, .. } | Self::U8 { rows, .. } => rows,
            Self::Csr(csr) => csr.indptr.len().saturating_sub(1),
            Self::Rows(rows) => rows.len(),
        }
    }

    /// The mean number of values held for a row, zeros included.
    pub fn mean_stored(&self) -> usize {
        match *self {
            Self::F64 { columns, .. } | Self::F32 { columns, .. } | Self::U8 { columns, .. } => {
                columns
            }
            Self::Csr(csr) => csr.data.len() / self.rows().max(1),
            Self::Rows(rows) => rows.iter().map(Row::stored).sum::<usize>() / rows.len().max(1),
        }
    }

    /// `None` if each row has its own.
    pub(super) fn columns(&self) -> Option<usize> {
        match *self {
            Self::Csr(csr) => Some(csr.columns),
            Self::Rows(_) => None,
            _ => Some(self.mean_stored()),
        }
    }

    /// Refuses a matrix that does not have one column for each of `count` things.
    pub fn check_columns(&self, name: &str, count: usize, things: &str) -> Result<()> {
        let columns = self.columns().unwrap_or(count);
        ensure!(columns == count, "{name} has {columns} columns, but there are {count} {things}");
        Ok(())
    }

    /// Refuses a matrix that does not have one row for each row of X.
    pub fn check_rows(&self, name: &str, count: usize) -> Result<()> {
        ensure!(self.rows() == count, "{name} has {} rows, but X has {count}", self.rows());
        Ok(())
    }

    /// Copies row `i`, so that what is checked is what is used, whatever other threads write.
    pub fn read(&self, i: usize, row: &mut Row) -> Result<()> {
        match *self {
            Self::F64 { values, columns, .. } => fill_dense(&values[i * columns..][..columns], row),
            Self::F32 { values, columns, .. } => fill_dense(&values[i * columns..][..columns], row),
            Self::U8 { values, columns, .. } => fill_dense(&values[i * columns..][..columns], row),
            Self::Csr(csr) => csr.read(i, row)?,
            Self::Rows(rows) => row.clone_from(&rows[i]),
        }
        Ok(())
    }

    /// Reads only the values of row `i` that are not zero.
    pub fn read_sparse(&self, i: usize, row: &mut Row) -> Result<()> {
        let Self::U8 { values, columns, .. } = *self else { return self.read(i, row) };
        row.dense = false;
        row.columns.clear();
        row.values.clear();
        // Labels are mostly zeros, which are passed over sixteen at a time.
        let (groups, rest) = values[i * columns..][..columns].as_chunks::<16>();
        let mut last = [0; 16];
        last[..rest.len()].copy_from_slice(rest);
        for (g, group) in groups.iter().chain([&last]).enumerate() {
            let mut bits = u128::from_le_bytes(*group);
            while bits != 0 {
                let at = bits.trailing_zeros() as usize / 8;
                row.columns.push((16 * g + at) as u32);
                row.values.push(group[at].into());
                bits &= !(0xff << (8 * at));
            }
        }
        Ok(())
    }
}

fn fill_dense<T: Copy + Into<f64>>(values: &[T], row: &mut Row) {
    row.dense = true;
    row.columns.clear();
    row.values.clear();
    row.values.extend(values.iter().map(|&value| value.into()));
}

impl Csr<'_> {
    fn read(&self, i: usize, row: &mut Row) -> Result<()> {
        let (start, end) = (self.indptr[i], self.indptr[i + 1]);
        let stored = self.indices.len().min(self.data.len());
        ensure!(
            0 <= start && start <= end && end as usize <= stored,
            "the sparse matrix is broken: indptr runs from {start} to {end}, over {stored} values"
        );
        let span = start as usize..end as usize;
        row.dense = false;
        row.columns.clear();
        row.values.clear();
        for &column in &self.indices[span.clone()] {
            ensure!(
                (column as u64) < self.columns as u64,
                "the sparse matrix is broken: it has the index {column}, and {} columns",
                self.columns
            );
            row.columns.push(column as u32);
        }
        row.values.extend_from_slice(&self.data[span]);
        row.sort_columns();
        Ok(())
    }
}
