//! Online slate selection from partial feedback.
//!
//! `docs/architecture.md` says which module may import which, follows a row through them, and has
//! the glossary.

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
