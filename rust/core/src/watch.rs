//! Lets the caller stop a long call.

use crate::{Error, Result};

/// Work between two questions: a few milliseconds, a unit being about one multiply-add.
const INTERVAL: usize = 4_000_000;

/// Counts the work that a call has done, and now and then asks its caller whether to go on.
pub struct Watch<'a> {
    spent: usize,
    go_on: Option<&'a mut dyn FnMut() -> bool>,
}

impl<'a> Watch<'a> {
    pub fn new(go_on: &'a mut dyn FnMut() -> bool) -> Self {
        Self { spent: 0, go_on: Some(go_on) }
    }

    /// A watch that never stops the call.
    pub fn none() -> Self {
        Self { spent: 0, go_on: None }
    }

    pub fn can_stop(&self) -> bool {
        self.go_on.is_some()
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        let Some(go_on) = &mut self.go_on else { return Ok(()) };
        self.spent = self.spent.saturating_add(work);
        if self.spent >= INTERVAL {
            self.spent = 0;
            if !go_on() {
                return Err(Error::Interrupted);
            }
        }
        Ok(())
    }
}
