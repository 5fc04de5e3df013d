//! Seeded properties, each held to a naive oracle. Those that need a module's private parts are in
//! its own `tests`.

mod bounds;
mod codec;
mod dense;
mod factor;
mod forks;
mod search;
pub(crate) mod support;
