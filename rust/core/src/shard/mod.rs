//! A learner whose labels are spread over shards. Only messages are made and read here: carrying
//! them is the caller's job.
//!
//! The *driver* is an ordinary [`Learner`](crate::learner::Learner) whose store is a `RemoteStore`.
//! It keeps all that labels have in common, and every label's counts, so it checks and undoes a
//! call as any learner does. What it would have done to a local store becomes *commands*, and what
//! it would have read from one becomes a *query*. A [`Shard`] holds the state of the labels that are
//! dealt to it.
//!
//! State moves as *parts*, one from each shard. A *plan* lists a shard's labels, so that it can
//! write its part, or be built from the parts of any number of other shards.

mod commands;
pub mod driver;
mod driver_file;
mod part;
mod plan;
mod query;
mod remote;
mod rules;
mod wire;
mod worker;

pub use part::Pieces;
pub use remote::{Ask, Shards};
pub use worker::Shard;
