//! Rows as the user gives them, and what their columns mean.

mod features;
mod matrix;
mod row;

pub use features::{Column, Features, MAX_FEATURES, Schema};
pub use matrix::{Csr, Matrix};
pub use row::Row;
