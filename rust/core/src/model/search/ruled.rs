//! The pruning of a search that has values or groups. A plain search takes the highest bounds
//! first, but here those may all be of little value, or of one group.

use super::{Candidate, Search, Top};
use crate::base::simd::{Lanes, Level, dispatch};
use crate::base::{Result, reserve};
use crate::catalogue::Slot;
use crate::linalg::bound::{LANES, round_up};

impl Search {
    #[inline]
    pub fn is_ruled(&self) -> bool {
        self.values.is_some() || self.top.groups().is_some()
    }

    /// Has `score` offer each label that could enter the top. `bounds` are on the labels' scores, in
    /// whole lanes, with −∞ for none. `is_offered` can rule more out.
    pub(in crate::model) fn offer_bounded(
        &mut self,
        level: Level,
        bounds: &mut [f32],
        slot: impl Fn(usize) -> Slot,
        is_offered: impl Fn(Slot) -> bool,
        mut score: impl FnMut(&mut Self, usize),
    ) -> Result<()> {
        if let Some(values) = &self.values {
            dispatch!(level, |_| values.bound(bounds, &slot));
        }
        // The leaders are the slate that there would be if each label reached its bound.
        let (mut leaders, mut queue) = (Top::default(), Vec::new());
        leaders.set_groups(self.top.groups().cloned())?;
        leaders.reset(self.top.keep(), self.top.threshold());
        let as_candidate = |i: usize, bound: f32| Candidate {
            rank: bound.into(),
            turn: i as u64,
            slot: slot(i),
            ..Candidate::default()
        };
        let can_enter = |top: &Top, one: &Candidate| {
            one.rank >= top.threshold_for(one.slot) && is_offered(one.slot)
        };
        scan(level, bounds, leaders.threshold(), |i, bound| {
            let candidate = as_candidate(i, bound);
            if can_enter(&leaders, &candidate) {
                leaders.offer(candidate);
            }
            leaders.threshold()
        });
        leaders.drain_into(&mut queue)?;
        for leader in queue.drain(..) {
            bounds[leader.turn as usize] = f32::NEG_INFINITY;
            if can_enter(&self.top, &leader) {
                score(self, leader.turn as usize);
            }
        }
        let mut rest = Vec::new();
        reserve(&mut rest, bounds.len(), "a search")?;
        scan(level, bounds, self.top.threshold(), |i, bound| {
            rest.extend(can_enter(&self.top, &as_candidate(i, bound)).then_some((bound, i as u32)));
            self.top.threshold()
        });
        // A threshold rises soonest if the likeliest go first.
        rest.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (bound, i) in rest {
            if f64::from(bound) >= self.top.threshold_for(slot(i as usize)) {
                score(self, i as usize);
            }
        }
        Ok(())
    }
}

/// Visits the bounds that reach a threshold, which each visit gives anew.
#[inline]
fn scan(
    level: Level,
    bounds: &[f32],
    mut threshold: f64,
    mut visit: impl FnMut(usize, f32) -> f64,
) {
    let below = |threshold: f64| -round_up(-threshold).min(f32::MAX);
    dispatch!(level, |lanes| {
        let mut reach = below(threshold);
        for (panel, &bounds) in bounds.as_chunks::<LANES>().0.iter().enumerate() {
            let mut bits = lanes.within(bounds, reach, f32::NAN);
            while bits != 0 {
                let lane = bits.trailing_zeros() as usize;
                let now = visit(LANES * panel + lane, bounds[lane]);
                if now != threshold {
                    (threshold, reach) = (now, below(now));
                }
                bits &= bits - 1;
            }
        }
    });
}
