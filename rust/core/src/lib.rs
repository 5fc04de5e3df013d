//! Online slate selection from partial feedback.

pub mod hash;
