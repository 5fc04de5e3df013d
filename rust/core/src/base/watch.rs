//! Lets the caller stop a long call.

use super::error::Result;

/// Work between two polls: a few milliseconds, a unit being about one multiply-add.
const INTERVAL: usize = 4_000_000;

/// Counts the work that a call has done, and now and then asks its caller whether to go on.
/// The caller stops it by returning an error. It may skip a look that is not marked as the last.
pub struct Watch<'a> {
    spent: usize,
    go_on: Option<&'a mut dyn FnMut(bool) -> Result<()>>,
}

impl<'a> Watch<'a> {
    pub fn new(go_on: &'a mut dyn FnMut(bool) -> Result<()>) -> Self {
        Self { spent: 0, go_on: Some(go_on) }
    }

    /// A watch that never stops the call.
    pub fn none() -> Self {
        Self { spent: 0, go_on: None }
    }

    pub fn can_stop(&self) -> bool {
        self.go_on.is_some()
    }

    /// Asks for the last time, just before a change is made for good.
    pub fn finish(&mut self) -> Result<()> {
        self.go_on.as_mut().map_or(Ok(()), |go_on| go_on(true))
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        let Some(go_on) = &mut self.go_on else { return Ok(()) };
        self.spent = self.spent.saturating_add(work);
        if self.spent >= INTERVAL {
            self.spent = 0;
            go_on(false)?;
        }
        Ok(())
    }
}
