//! A label's covariance as a triangular factor, and the narrow copies that bound it.

pub(crate) mod bound;
mod ceiling;
pub(crate) mod factor;
pub(crate) mod narrow;
pub(crate) mod narrow_cell;
pub(crate) mod narrow_rows;
pub(crate) mod sketch;
