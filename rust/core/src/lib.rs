//! Online slate selection from partial feedback.
//!
//! A row flows one way: [`input`] → `scaling` → `search` over the `store` → [`slate`].
//! [`Learner`] joins these parts, and [`rule`] says how wide a label's doubt is and how far
//! feedback moves it.

mod catalogue;
mod error;
pub mod format;
pub mod hash;
pub mod input;
pub mod learner;
pub mod ledger;
mod model;
pub mod options;
mod roster;
pub mod rule;
mod scaling;
mod search;
pub mod shard;
pub mod simd;
pub mod simulation;
pub mod slate;
mod store;
pub mod theory;
mod watch;

pub use catalogue::{Id, MAX_LABELS};
pub use error::{Cause, Error, Result, quoted, vec_with_room};
pub use learner::Learner;
pub use search::Effort;
pub use watch::Watch;
