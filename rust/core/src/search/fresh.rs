//! The labels that were never shown. They share one margin and one width.

use super::{Bonus, Filter, Search};
use crate::catalogue::{Catalogue, Slot};
use crate::model::Model;
use crate::rule;

impl Search {
    /// Offers the best of them, given the position in label order from which ties go.
    pub fn offer_fresh(&mut self, model: &Model, catalogue: &Catalogue, first: usize) {
        let fresh = catalogue.len() - model.roster.occupied();
        if fresh == 0 {
            return;
        }
        let is_fresh = |slot: &&Slot| model.roster.seat(**slot).is_none();
        let (before, after) = catalogue.order().split_at(first);
        let in_turn = after.iter().chain(before).filter(is_fresh).take(fresh);
        let drawn = matches!(self.bonus, Bonus::Drawn(_));
        let enough = if drawn { usize::MAX } else { self.top.keep() };
        match self.filter.clone() {
            Filter::Any => self.offer_each(model, catalogue, in_turn.take(enough)),
            Filter::Only(slots) => self.offer_each(model, catalogue, slots.iter().filter(is_fresh)),
            Filter::Except(slots) => {
                let allowed = in_turn.filter(|slot| slots.binary_search(slot).is_err());
                self.offer_each(model, catalogue, allowed.take(enough));
            }
        }
    }

    fn offer_each<'a>(
        &mut self,
        model: &Model,
        catalogue: &Catalogue,
        slots: impl Iterator<Item = &'a Slot>,
    ) {
        let (moments, age) = (model.store.prior_moments(&self.point), rule::age(0));
        let (margin, width) =
            (self.gauge.margin(moments.margin), self.gauge.width(moments.spread, age));
        let can_enter = |search: &Self, key: u64| {
            margin + f64::from(search.bonus.ceiling(key)) * width >= search.top.threshold()
        };
        // Unless there are draws, all fare alike, and looking for them would be the only cost.
        if !matches!(self.bonus, Bonus::Drawn(_)) && !can_enter(self, 0) {
            return;
        }
        for &slot in slots {
            let tag = catalogue.tag(slot);
            if can_enter(self, tag.key) {
                self.top.offer(self.candidate(tag, age, self.bonus.multiple(tag.key), moments));
            }
        }
    }
}
