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
    pub fn bound(&self, bounds: &mut [f32], slot: impl Fn(usize) -> Slot) {
        const PIECE: usize = 64;
        let (link, least) = (self.rule.link(), self.rule.probability(f64::NEG_INFINITY) as f32);
        for (piece, bounds) in bounds.chunks_mut(PIECE).enumerate() {
            let mut values = [0.0; PIECE];
            for (i, value) in values[..bounds.len()].iter_mut().enumerate() {
                *value = self.of.get(slot(PIECE * piece + i)) as f32;
            }
            for (bound, value) in bounds.iter_mut().zip(values) {
                let chance = match link {
                    Link::Logistic => sigmoid_bound(*bound),
                    Link::Exponential => sigmoid_bound(2.0 * *bound),
                    Link::Square => 0.5 * *bound + 0.500_001,
                };
                let chance = if chance > least { chance } else { least };
                let rank =
                    value * if chance < 1.0 { chance } else { 1.0 } * 1.000_1 + f32::MIN_POSITIVE;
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
    let mut power = 1.0 + y * (1.0 + y * (0.5 + y / 6.0));
    for _ in 0..5 {
        power *= power;
    }
    (1.0 + power).recip()
}
