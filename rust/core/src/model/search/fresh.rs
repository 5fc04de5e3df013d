//! The labels that were never shown. They differ only in their offsets, if at all.

use super::{Filter, Search};
use crate::base::simd::{Lanes, dispatch};
use crate::base::{Result, reserve};
use crate::catalogue::{Catalogue, LabelKey, Slot};
use crate::linalg::bound::{LANES, NarrowParams, round_up};
use crate::model::label_rows::LabelRows;
use crate::model::point::Shape;
use crate::model::shown::ShownLabels;
use crate::rule::{LogShows, Moments};

/// Where to find them.
#[derive(Clone, Copy)]
pub(crate) struct Fresh<'a> {
    pub shape: &'a Shape,
    pub shown: &'a ShownLabels,
    pub rows: Option<&'a LabelRows>,
    pub catalogue: &'a Catalogue,
}

impl Fresh<'_> {
    /// Offers the best of them, given the position in label order from which ties go.
    #[inline]
    pub fn offer(self, search: &mut Search, first: usize) -> Result<()> {
        let count = self.catalogue.len() - self.shown.count();
        if count == 0 {
            return Ok(());
        }
        let prior = self.shape.prior_moments(&search.point);
        if search.offsets.vary() {
            return self.offer_unlike(search, prior);
        }
        if search.is_ruled() {
            self.offer_ruled(search, prior + search.offsets.base);
            return Ok(());
        }
        let is_fresh = |slot: &&Slot| self.shown.index(**slot).is_none();
        let (before, after) = self.catalogue.order().split_at(first);
        let in_turn = after.iter().chain(before).filter(is_fresh).take(count);
        let enough = if search.bonus.is_drawn() { usize::MAX } else { search.top.keep() };
        let moments = prior + search.offsets.base;
        match search.filter.clone() {
            Filter::Any => self.offer_alike(search, moments, in_turn.take(enough)),
            Filter::Only(slots) => self.offer_alike(search, moments, slots.iter().filter(is_fresh)),
            Filter::Except(slots) => {
                let allowed = in_turn.filter(|slot| slots.binary_search(slot).is_err());
                self.offer_alike(search, moments, allowed.take(enough));
            }
        }
        Ok(())
    }

    fn offer_alike<'a>(
        self,
        search: &mut Search,
        moments: Moments,
        slots: impl Iterator<Item = &'a Slot>,
    ) {
        let (margin, width) = (
            search.params.margin(moments.margin),
            search.params.width(moments.spread, LogShows::NONE),
        );
        let can_enter = |search: &Search, hash: u64| {
            margin + f64::from(search.bonus.ceiling(hash)) * width >= search.top.threshold()
        };
        // Unless there are draws, all fare alike, and looking for them would be the only cost.
        if !search.bonus.is_drawn() && !can_enter(search, 0) {
            return;
        }
        for &slot in slots {
            let key = self.catalogue.key(slot);
            if can_enter(search, key.hash) {
                offer_one(search, key, moments);
            }
        }
    }

    /// Labels in one state, of which the rules may put any first.
    #[inline(never)]
    fn offer_ruled(self, search: &mut Search, moments: Moments) {
        let filter = search.filter.clone();
        let slots = if let Filter::Only(slots) = &filter { slots } else { self.catalogue.order() };
        let mut alike = None;
        for &slot in slots.iter().filter(|&&slot| self.shown.index(slot).is_none()) {
            let key = self.catalogue.key(slot);
            if !search.bonus.is_drawn() {
                let (score, chance) = *alike.get_or_insert_with(|| {
                    let score = search
                        .candidate(key, LogShows::NONE, search.bonus.multiple(0), moments)
                        .score;
                    (score, search.values.as_ref().map_or(0.0, |it| it.rule.probability(score)))
                });
                let rank = search.values.as_ref().map_or(score, |it| it.of.get(slot) * chance);
                if rank < search.top.threshold_for(slot) {
                    continue;
                }
            }
            if filter.allows(slot) {
                offer_one(search, key, moments);
            }
        }
    }

    #[inline(never)]
    fn offer_unlike(self, search: &mut Search, prior: Moments) -> Result<()> {
        let score = |search: &mut Search, slot: Slot| {
            let offset = search.offsets.of(self.rows, slot);
            offer_one(search, self.catalogue.key(slot), prior + offset);
        };
        let filter = search.filter.clone();
        let Some(rows) = self.rows.filter(|rows| !search.is_listed(rows.len(), 32)) else {
            if let Filter::Only(slots) = filter {
                self.rows.iter().for_each(|rows| rows.prefetch(&slots));
                slots
                    .iter()
                    .filter(|&&slot| self.shown.index(slot).is_none())
                    .for_each(|&slot| score(search, slot));
            }
            return Ok(());
        };
        search.offsets.bound(rows, self.shape.level)?;
        let (params, drawn) = (NarrowParams::new(&search.params), search.bonus.is_drawn());
        let scale =
            (search.params.factor_at(LogShows::NONE) / NarrowParams::unit(&search.params)) as f32;
        let (margin, spread) = (round_up(prior.margin), round_up(prior.spread));
        let is_offered = |slot| self.shown.index(slot).is_none() && filter.allows(slot);
        // With rules, the bounds are kept to be gone through in another order.
        let (ruled, mut all) = (search.is_ruled(), Vec::new());
        reserve(
            &mut all,
            if ruled { LANES * search.offsets.shifts().len() } else { 0 },
            "a search",
        )?;
        dispatch!(self.shape.level, |lanes| {
            let mut scales = [scale * search.bonus.ceiling(0); LANES];
            let mut reach = search.top.reach();
            for panel in 0..search.offsets.shifts().len() {
                let (shift, mut bounds) = (&search.offsets.shifts()[panel], [0.0; LANES]);
                for (i, own) in scales.iter_mut().enumerate().filter(|_| drawn) {
                    let hash = rows
                        .slot(LANES * panel + i)
                        .map_or(0, |slot| self.catalogue.key(slot).hash);
                    *own = scale * search.bonus.ceiling(hash);
                }
                for i in 0..LANES {
                    bounds[i] =
                        params.bound(margin + shift.margin[i], spread + shift.spread[i], scales[i]);
                }
                if ruled {
                    all.extend(bounds);
                    continue;
                }
                let mut bits = lanes.within(bounds, reach, f32::NAN);
                while bits != 0 {
                    let slot = rows.slot(LANES * panel + bits.trailing_zeros() as usize);
                    if let Some(slot) = slot.filter(|&slot| is_offered(slot)) {
                        score(search, slot);
                        reach = search.top.reach();
                    }
                    bits &= bits - 1;
                }
            }
        });
        if !ruled {
            return Ok(());
        }
        let (slots, is_offered) = (rows.slots(), |slot| slot != Slot::MAX && is_offered(slot));
        all.truncate(LANES * slots.len().div_ceil(LANES));
        all[slots.len()..].fill(f32::NEG_INFINITY);
        search.offer_bounded(self.shape.level, &mut all, slots, is_offered, |search, number| {
            score(search, slots[number]);
        })
    }
}

#[inline]
fn offer_one(search: &mut Search, key: LabelKey, moments: Moments) {
    search.top.offer(search.candidate(
        key,
        LogShows::NONE,
        search.bonus.multiple(key.hash),
        moments,
    ));
}
