//! What every other module stands on.

pub mod codec;
mod error;
pub mod hash;
mod id;
pub mod memory;
pub mod simd;
mod values;
mod watch;

pub(crate) use error::ensure;
pub use error::{Cause, Error, Result, quoted};
pub use id::{Id, MAX_TEXT_BYTES};
pub use memory::vec_with_room;
pub(crate) use memory::{copy_of, filled, out_of_memory, reserve, resize, unshare};
pub use values::MAX_VALUE;
pub(crate) use values::{choice, not_negative};
pub use watch::Watch;
