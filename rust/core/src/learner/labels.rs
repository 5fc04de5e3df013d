//! The catalogue as it changes.

use hashbrown::HashSet;

use super::Learner;
use crate::catalogue::Slot;
use crate::options::Unknown;
use crate::{Id, Result, ensure};

impl Learner {
    /// The ids, in label order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.catalogue.order().iter().map(|&slot| self.catalogue.id(slot))
    }

    /// A label's position in label order.
    pub fn position(&self, id: &Id) -> Option<usize> {
        self.catalogue.find(id).map(|slot| self.catalogue.position(slot) as usize)
    }

    /// An id's slot, or `None` if it is unknown and to be passed over.
    #[inline]
    pub(super) fn slot(&self, argument: &str, id: &Id) -> Result<Option<Slot>> {
        match self.catalogue.find(id) {
            None if self.options.unknown == Unknown::Error => {
                Err(self.catalogue.unknown(argument, id))
            }
            slot => Ok(slot),
        }
    }

    /// The distinct slots of some ids, ascending.
    pub(super) fn slots(&self, argument: &str, ids: &[Id]) -> Result<Vec<Slot>> {
        let mut slots = Vec::with_capacity(ids.len());
        for id in ids {
            slots.extend(self.slot(argument, id)?);
        }
        slots.sort_unstable();
        slots.dedup();
        Ok(slots)
    }

    /// New labels start at the prior and go last in label order.
    pub fn add_labels(&mut self, ids: Vec<Id>) -> Result<()> {
        self.catalogue.prepare(&ids, 0)?;
        self.catalogue.append(ids);
        Ok(())
    }

    pub fn remove_labels(&mut self, ids: &[Id]) -> Result<()> {
        check_distinct(ids)?;
        self.forget(&self.slots("ids", ids)?);
        Ok(())
    }

    /// Removes the labels that are not among `ids`, and adds those of `ids` that are new.
    pub fn set_labels(&mut self, mut ids: Vec<Id>) -> Result<()> {
        check_distinct(&ids)?;
        let mut stays = vec![false; self.catalogue.len()];
        ids.retain(|id| self.position(id).map(|position| stays[position] = true).is_none());
        let order = self.catalogue.order().iter().zip(stays);
        let leaving: Vec<Slot> = order.filter(|(_, stays)| !stays).map(|(&slot, _)| slot).collect();
        self.catalogue.prepare(&ids, leaving.len())?;
        self.forget(&leaving);
        self.catalogue.append(ids);
        Ok(())
    }

    fn forget(&mut self, slots: &[Slot]) {
        self.catalogue.remove(slots);
        self.model.remove(slots);
        for feedback in self.history.iter_mut().flat_map(|history| &mut history.feedback) {
            feedback.retain(|seen| self.catalogue.holds(seen.slot));
        }
    }
}

fn check_distinct(ids: &[Id]) -> Result<()> {
    let mut seen = HashSet::with_capacity(ids.len());
    for id in ids {
        ensure!(seen.insert(id), "the label {id} is repeated: ids must be distinct");
    }
    Ok(())
}
