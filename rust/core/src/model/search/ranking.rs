//! The business rules that a search obeys: labels' values, and a cap on each group.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::base::{Result, filled, out_of_memory};
use crate::catalogue::Slot;
use crate::rule::{Link, Rule};

/// The group of a label that is in none.
pub(crate) const NO_GROUP: u32 = u32::MAX;

/// Something of each label, which for most may be the usual thing.
#[derive(Debug)]
pub(crate) struct BySlot<T> {
    usual: T,
    all: Vec<T>,
    few: HashMap<Slot, T>,
}

impl<T: Copy + PartialEq> BySlot<T> {
    pub fn new(usual: T, entries: &[(Slot, T)]) -> Result<Self> {
        let slots = entries.iter().map(|entry| entry.0 as usize + 1).max().unwrap_or(0);
        let mut new = Self { usual, all: Vec::new(), few: HashMap::new() };
        if slots <= (64 * entries.len()).max(1 << 14) {
            new.all = filled(usual, slots, "a rule")?;
            for &(slot, value) in entries {
                new.all[slot as usize] = value;
            }
        } else {
            new.few
                .try_reserve(entries.len())
                .map_err(|_| out_of_memory::<u128>(entries.len(), "a rule"))?;
            new.few.extend(entries.iter().copied());
        }
        Ok(new)
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> T {
        match self.all.get(slot as usize) {
            Some(&value) => value,
            None if self.few.is_empty() => self.usual,
            None => self.few.get(&slot).copied().unwrap_or(self.usual),
        }
    }

    /// Those that are not the usual.
    pub fn entries(&self) -> impl Iterator<Item = (Slot, T)> {
        let few = self.few.iter().map(|(&slot, &value)| (slot, value));
        (0..).zip(self.all.iter().copied()).chain(few).filter(|entry| entry.1 != self.usual)
    }

    pub fn nbytes(&self) -> usize {
        size_of_val(&*self.all) + self.few.allocation_size()
    }
}

/// Labels are ranked by their value times the chance that their score stands for.
#[derive(Debug, Clone)]
pub(crate) struct Values {
    pub of: Arc<BySlot<f64>>,
    pub rule: Rule,
}

#[derive(Debug, Clone)]
pub(crate) struct Groups {
    /// Numbers below `count`.
    pub of: Arc<BySlot<u32>>,
    pub count: usize,
    pub most: usize,
    /// The group of each label that is in the slate already.
    pub taken: Vec<u32>,
}

impl Groups {
    /// How many more labels a group may have.
    #[inline]
    pub fn room(&self, group: u32) -> usize {
        self.most.saturating_sub(self.taken.iter().filter(|&&taken| taken == group).count())
    }
}

impl Values {
    #[inline]
    pub fn rank(&self, slot: Slot, score: f64) -> f64 {
        self.of.get(slot) * self.rule.probability(score) + 0.0
    }

    /// A score below which a label certainly ranks below `threshold`.
    #[inline]
    pub fn score_floor(&self, slot: Slot, threshold: f64) -> f64 {
        self.rule.score_floor(threshold / self.of.get(slot))
    }

    /// Turns bounds on scores into bounds on ranks. −∞ stays.
    #[inline(always)]
    pub fn bound(&self, bounds: &mut [f32], slots: &[Slot]) {
        // A loop for each link, so that it has no branch.
        match self.rule.link() {
            Link::Logistic => self.bound_by(bounds, slots, sigmoid_bound),
            Link::Exponential => self.bound_by(bounds, slots, |score| sigmoid_bound(2.0 * score)),
            Link::Square => self.bound_by(bounds, slots, |score| 0.5 * score + 0.500_001),
        }
    }

    #[inline(always)]
    fn bound_by(&self, bounds: &mut [f32], slots: &[Slot], chance: impl Fn(f32) -> f32) {
        const PIECE: usize = 256;
        let (BySlot { usual, all, few }, mut values) = (&*self.of, [0.0; PIECE]);
        let least = self.rule.probability(f64::NEG_INFINITY) as f32;
        for (bounds, slots) in bounds.chunks_mut(PIECE).zip(slots.chunks(PIECE)) {
            let each = values.iter_mut().zip(slots);
            if few.is_empty() {
                each.for_each(|(value, &slot)| *value = *all.get(slot as usize).unwrap_or(usual));
            } else {
                each.for_each(|(value, &slot)| *value = self.of.get(slot));
            }
            for (bound, &value) in bounds.iter_mut().zip(&values) {
                let chance = chance(*bound);
                let chance = if chance > least { chance } else { least };
                let chance = if chance < 1.0 { chance } else { 1.0 };
                let rank = value as f32 * chance * 1.000_1 + f32::MIN_POSITIVE;
                *bound = if *bound == f32::NEG_INFINITY { *bound } else { rank };
            }
        }
    }
}

/// At least σ(t), less a rounding. The cubic is below eʸ for every y, and positive from −1 on.
#[inline(always)]
fn sigmoid_bound(t: f32) -> f32 {
    let y = -t / 32.0;
    let y = if y > 2.0 { 2.0 } else { y };
    let y = if y > -1.0 { y } else { -1.0 };
    let mut power = 1.0 + y * (1.0 + y * (0.5 + y * (1.0 / 6.0)));
    for _ in 0..5 {
        power *= power;
    }
    (1.0 + power).recip()
}
