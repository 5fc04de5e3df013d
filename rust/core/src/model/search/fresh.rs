//! The labels that were never shown. They share one margin and one width.

use super::{Bonus, Filter, Search};
use crate::catalogue::{Catalogue, Slot};
use crate::model::point::Shape;
use crate::model::shown::ShownLabels;
use crate::rule;

impl Search {
    /// Offers the best of them, given the position in label order from which ties go.
    pub fn offer_fresh(
        &mut self,
        shape: &Shape,
        shown: &ShownLabels,
        catalogue: &Catalogue,
        first: usize,
    ) {
        let fresh = catalogue.len() - shown.count();
        if fresh == 0 {
            return;
        }
        let is_fresh = |slot: &&Slot| shown.index(**slot).is_none();
        let (before, after) = catalogue.order().split_at(first);
        let in_turn = after.iter().chain(before).filter(is_fresh).take(fresh);
        let drawn = matches!(self.bonus, Bonus::Drawn(_));
        let enough = if drawn { usize::MAX } else { self.top.keep() };
        match self.filter.clone() {
            Filter::Any => self.offer_each(shape, catalogue, in_turn.take(enough)),
            Filter::Only(slots) => self.offer_each(shape, catalogue, slots.iter().filter(is_fresh)),
            Filter::Except(slots) => {
                let allowed = in_turn.filter(|slot| slots.binary_search(slot).is_err());
                self.offer_each(shape, catalogue, allowed.take(enough));
            }
        }
    }

    fn offer_each<'a>(
        &mut self,
        shape: &Shape,
        catalogue: &Catalogue,
        slots: impl Iterator<Item = &'a Slot>,
    ) {
        let (moments, log_shows) = (shape.prior_moments(&self.point), rule::log_shows(0));
        let (margin, width) =
            (self.params.margin(moments.margin), self.params.width(moments.spread, log_shows));
        let can_enter = |search: &Self, hash: u64| {
            margin + f64::from(search.bonus.ceiling(hash)) * width >= search.top.threshold()
        };
        // Unless there are draws, all fare alike, and looking for them would be the only cost.
        if !matches!(self.bonus, Bonus::Drawn(_)) && !can_enter(self, 0) {
            return;
        }
        for &slot in slots {
            let key = catalogue.key(slot);
            if can_enter(self, key.hash) {
                self.top.offer(self.candidate(
                    key,
                    log_shows,
                    self.bonus.multiple(key.hash),
                    moments,
                ));
            }
        }
    }
}
