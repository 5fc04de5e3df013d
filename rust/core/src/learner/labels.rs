//! The catalogue as it changes.

use hashbrown::HashSet;

use super::Learner;
use super::options::Unknown;
use crate::base::{Id, Result, ensure, filled, out_of_memory, unshare, vec_with_room};
use crate::catalogue::{Catalogue, Slot};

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
    pub(super) fn slot(&self, argument: &str, id: &Id, unknown: Unknown) -> Result<Option<Slot>> {
        match self.catalogue.find(id) {
            None if unknown == Unknown::Error => Err(self.catalogue.unknown(argument, id)),
            slot => Ok(slot),
        }
    }

    /// The distinct slots of some ids, ascending.
    pub(super) fn slots(&self, argument: &str, ids: &[Id]) -> Result<Vec<Slot>> {
        let mut slots = vec_with_room(ids.len(), "labels")?;
        for id in ids {
            slots.extend(self.slot(argument, id, self.options.unknown)?);
        }
        slots.sort_unstable();
        slots.dedup();
        Ok(slots)
    }

    /// New labels start at the prior and go last in label order.
    pub fn add_labels(&mut self, ids: Vec<Id>) -> Result<()> {
        self.change_labels(&[], ids)
    }

    pub fn remove_labels(&mut self, ids: &[Id]) -> Result<()> {
        check_distinct(ids)?;
        self.change_labels(&self.slots("ids", ids)?, Vec::new())
    }

    /// Removes the labels that are not among `ids`, and adds those of `ids` that are new.
    pub fn set_labels(&mut self, mut ids: Vec<Id>) -> Result<()> {
        check_distinct(&ids)?;
        let mut stays = filled(false, self.catalogue.len(), "labels")?;
        ids.retain(|id| self.position(id).map(|position| stays[position] = true).is_none());
        let order = self.catalogue.order().iter().zip(stays);
        let mut leaving = vec_with_room(self.catalogue.len(), "labels")?;
        leaving.extend(order.filter(|(_, stays)| !stays).map(|(&slot, _)| slot));
        self.change_labels(&leaving, ids)
    }

    fn change_labels(&mut self, leaving: &[Slot], coming: Vec<Id>) -> Result<()> {
        if leaving.is_empty() && coming.is_empty() {
            return Ok(());
        }
        let catalogue = unshare(&mut self.catalogue, Catalogue::try_clone)?;
        catalogue.prepare(&coming, leaving.len())?;
        if !leaving.is_empty() {
            self.model.remove(leaving)?;
            catalogue.remove(leaving);
            self.history.iter_mut().for_each(|history| history.drop_removed(catalogue));
        }
        catalogue.append(coming);
        Ok(())
    }
}

fn check_distinct(ids: &[Id]) -> Result<()> {
    let mut seen = HashSet::new();
    seen.try_reserve(ids.len()).map_err(|_| out_of_memory::<&Id>(ids.len(), "labels"))?;
    for id in ids {
        ensure!(seen.insert(id), "the label {id} is repeated: ids must be distinct");
    }
    Ok(())
}
