//! Online slate selection from partial feedback.
//!
//! Each module imports only from those on the lines above it. `docs/architecture.md` follows a row
//! through them, and has the glossary.
//!
//! | module | job |
//! |---|---|
//! | [`base`] | errors, memory, interruption, SIMD, hashing, ids, the byte codec |
//! | [`input`], `scaling`, `catalogue`, [`rule`], [`slate`] | rows; scaled rows; ids to slots; widths and steps; losses and lengths |
//! | `linalg` | the triangular factor and its narrow copies |
//! | `model` | what has been learned, and the pruned search of it |
//! | [`policy`] | from scores to a slate |
//! | [`learner`] | joins these, with the warm-up |
//! | [`mod@format`] | a learner's logical state as bytes |
//! | [`shard`], [`ledger`], [`simulation`], [`evaluation`], [`theory`] | each uses the learner from outside |

pub mod base;
mod catalogue;
pub mod evaluation;
pub mod format;
pub mod input;
pub mod learner;
pub mod ledger;
mod linalg;
mod model;
pub mod policy;
pub mod rule;
mod scaling;
pub mod shard;
pub mod simulation;
pub mod slate;
pub mod theory;

pub use base::{Cause, Error, Id, Result, Watch, hash, quoted, vec_with_room};
pub use catalogue::MAX_LABELS;
pub use learner::Learner;
pub use model::Effort;

#[cfg(test)]
mod tests;
