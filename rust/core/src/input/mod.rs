//! Rows as the user gives them, and what their columns mean.

mod addition;
mod features;
mod matrix;
mod row;
mod text;

pub use addition::{Added, Addition, Side};
pub use features::{
    Column, Decimal, Features, Hashed, Kind, MAX_FEATURES, MAX_SIDE_FEATURES, Schema,
};
pub use matrix::{Csr, Matrix};
pub use row::Row;
pub use text::for_each_word;
