//! The pruning of a search that has values or groups. A plain search takes the highest bounds
//! first, but here those may all be of little value, or of one group.

use super::{Candidate, Search, Top};
use crate::base::simd::{Level, dispatch};
use crate::base::{Result, reserve};
use crate::catalogue::Slot;
use crate::linalg::bound::{SPAN, bits_within};

impl Search {
    #[inline]
    pub fn is_ruled(&self) -> bool {
        self.values.is_some() || self.top.groups().is_some()
    }

    /// Has `score` offer each label that could enter the top. `bounds` are on the scores of `slots`, in
    /// whole lanes, with −∞ for none. `is_offered` can rule more out.
    pub(in crate::model) fn offer_bounded(
        &mut self,
        level: Level,
        bounds: &mut [f32],
        slots: &[Slot],
        is_offered: impl Fn(Slot) -> bool,
        mut score: impl FnMut(&mut Self, usize),
    ) -> Result<()> {
        if let Some(values) = &self.values {
            dispatch!(level, |_| values.bound(bounds, slots));
        }
        // The leaders are the slate that there would be if each label reached its bound.
        let (mut leaders, mut queue) = (Top::default(), Vec::new());
        leaders.set_groups(self.top.groups().cloned())?;
        leaders.reset(self.top.keep(), self.top.threshold());
        scan(level, bounds, slots, &mut leaders, |leaders, i| {
            let (rank, slot) = (bounds[i].into(), slots[i]);
            if is_offered(slot) {
                leaders.offer(Candidate { rank, turn: i as u64, slot, ..Candidate::default() });
            }
        });
        leaders.drain_into(&mut queue)?;
        for leader in queue.drain(..) {
            bounds[leader.turn as usize] = f32::NEG_INFINITY;
            if leader.rank >= self.top.threshold_for(leader.slot) {
                score(self, leader.turn as usize);
            }
        }
        let (mut rest, mut room) = (Vec::new(), Ok(()));
        scan(level, bounds, slots, &mut self.top, |_, i| {
            if room.is_ok() && is_offered(slots[i]) {
                room = reserve(&mut rest, 1, "a search").map(|()| rest.push((bounds[i], i as u32)));
            }
        });
        room?;
        // A threshold rises soonest if the likeliest go first.
        rest.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for (bound, i) in rest {
            if f64::from(bound) >= self.top.threshold_for(slots[i as usize]) {
                score(self, i as usize);
            }
        }
        Ok(())
    }
}

/// Visits the indices whose bounds reach their thresholds in `top`, which a visit may raise.
#[inline]
fn scan(
    level: Level,
    bounds: &[f32],
    slots: &[Slot],
    top: &mut Top,
    mut visit: impl FnMut(&mut Top, usize),
) {
    dispatch!(level, |lanes| {
        for (span, (bounds, slots)) in bounds.chunks(SPAN).zip(slots.chunks(SPAN)).enumerate() {
            let mut bits = bits_within(lanes, bounds, top.reach(), f32::NAN);
            // Most of these fail their group's threshold, so they are sifted with no branch.
            let mut sifted = 0_u64;
            while bits != 0 {
                let i = bits.trailing_zeros() as usize;
                sifted |= u64::from(f64::from(bounds[i]) >= top.threshold_for(slots[i])) << i;
                bits &= bits - 1;
            }
            while sifted != 0 {
                visit(top, SPAN * span + sifted.trailing_zeros() as usize);
                sifted &= sifted - 1;
            }
        }
    });
}
