//! The catalogue as it changes.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Learner;
use super::inputs::Labels;
use super::options::Unknown;
use super::rules::Gathered;
use crate::base::{Id, Result, ensure, filled, out_of_memory, reserve, unshare, vec_with_room};
use crate::catalogue::{Catalogue, Slot};
use crate::input::Row;
use crate::scaling::Scaled;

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
    pub fn add_labels(&mut self, labels: impl Into<Labels>) -> Result<()> {
        let Labels { ids, rows } = labels.into();
        let rows = self.label_rows(&ids, rows)?;
        self.change_labels(&[], ids, rows, &[])
    }

    pub fn remove_labels(&mut self, ids: &[Id]) -> Result<()> {
        check_distinct(ids)?;
        self.change_labels(&self.slots("ids", ids)?, Vec::new(), Vec::new(), &[])
    }

    /// Removes the labels that are not among these, and adds those that are new. If there are rows,
    /// the labels that stay take theirs too.
    pub fn set_labels(&mut self, labels: impl Into<Labels>) -> Result<()> {
        let Labels { ids, rows } = labels.into();
        check_distinct(&ids)?;
        let mut given =
            rows.map(|rows| self.label_rows(&ids, Some(rows))).transpose()?.map(Vec::into_iter);
        let mut stays = filled(false, self.catalogue.len(), "labels")?;
        let (mut coming, mut rows, mut changed) =
            (vec_with_room(ids.len(), "labels")?, vec![], vec![]);
        for id in ids {
            let row = given.as_mut().and_then(Iterator::next);
            if let Some(slot) = self.catalogue.find(&id) {
                stays[self.catalogue.position(slot) as usize] = true;
                reserve(&mut changed, 1, "labels")?;
                changed.extend(
                    row.filter(|row| {
                        self.label_row(slot).is_none_or(|old| old.nonzeros().ne(row.nonzeros()))
                    })
                    .map(|row| (slot, row)),
                );
            } else {
                reserve(&mut rows, 1, "labels")?;
                rows.extend(row);
                coming.push(id);
            }
        }
        if given.is_none() {
            rows = self.label_rows(&coming, None)?;
        }
        let order = self.catalogue.order().iter().zip(stays);
        let mut leaving = vec_with_room(self.catalogue.len(), "labels")?;
        leaving.extend(order.filter(|(_, stays)| !stays).map(|(&slot, _)| slot));
        self.change_labels(&leaving, coming, rows, &changed)
    }

    /// Gives labels new rows. What each has learned for itself stays.
    pub fn set_label_rows(&mut self, Labels { ids, rows }: Labels) -> Result<()> {
        ensure!(
            self.inputs.label.is_some(),
            "the learner has no label_features, so its labels have no rows"
        );
        check_distinct(&ids)?;
        let mut changed = vec_with_room(ids.len(), "labels")?;
        for (id, row) in ids.iter().zip(self.label_rows(&ids, rows)?) {
            changed.extend(self.slot("ids", id, self.options.unknown)?.map(|slot| (slot, row)));
        }
        self.change_labels(&[], Vec::new(), Vec::new(), &changed)
    }

    pub(crate) fn label_row(&self, slot: Slot) -> Option<&Arc<Row>> {
        self.model.rows.as_ref()?.get(slot)
    }

    /// Each label's row as it was given, in label order. There are none without label features.
    pub fn all_label_rows(&self) -> impl Iterator<Item = &Row> {
        self.catalogue.order().iter().map_while(|&slot| Some(&**self.label_row(slot)?))
    }

    fn change_labels(
        &mut self,
        leaving: &[Slot],
        coming: Vec<Id>,
        rows: Vec<Arc<Row>>,
        changed: &[(Slot, Arc<Row>)],
    ) -> Result<()> {
        if leaving.is_empty() && coming.is_empty() && changed.is_empty() {
            return Ok(());
        }
        self.observe_label_rows(rows.iter().chain(changed.iter().map(|(_, row)| row)))?;
        let catalogue = unshare(&mut self.catalogue, Catalogue::try_clone)?;
        catalogue.prepare(&coming, leaving.len())?;
        let mut scaled = Scaled::default();
        if let Some(kept) = self.model.rows_mut()? {
            let all = rows.iter().chain(changed.iter().map(|(_, row)| row));
            scaled = kept.make_room(all, catalogue.slots() + coming.len(), leaving.len())?;
        }
        self.model.change_labels(leaving, changed)?;
        self.gathered = Gathered::default();
        if !leaving.is_empty() {
            catalogue.remove(leaving);
            self.history.iter_mut().for_each(|history| history.drop_removed(catalogue));
        }
        let staying = catalogue.len();
        catalogue.append(coming);
        if let Some(kept) = self.model.rows_mut()? {
            kept.remove(leaving);
            let new = catalogue.order()[staying..].iter().copied().zip(rows);
            changed
                .iter()
                .cloned()
                .chain(new)
                .for_each(|(slot, row)| kept.set(slot, row, &mut scaled));
        }
        Ok(())
    }
}

pub(super) fn check_distinct(ids: &[Id]) -> Result<()> {
    let mut seen = HashSet::new();
    seen.try_reserve(ids.len()).map_err(|_| out_of_memory::<&Id>(ids.len(), "labels"))?;
    for id in ids {
        ensure!(seen.insert(id), "the label {id} is repeated: ids must be distinct");
    }
    Ok(())
}
