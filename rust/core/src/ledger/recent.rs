//! What was shown and clicked in the last decisions that settled.
//!
//! It is a list of items in blocks that never change once they are full. So settling only appends,
//! and a reader takes a copy of a few pointers and does its sums with no lock.

use std::collections::VecDeque;
use std::sync::Arc;

use super::decision::Decision;
use crate::base::codec::{Reader, Writer};
use crate::base::{Result, memory, reserve};
use crate::input::Features;
use crate::learner::Learner;

pub(super) const MOST_DECISIONS: usize = if cfg!(test) { 7 } else { 10_000 };
/// Fewer decisions count where they would have more items than this.
pub(super) const MOST_ITEMS: usize = if cfg!(test) { 24 } else { 1 << 17 };
const BLOCK_ITEMS: usize = if cfg!(test) { 5 } else { 1024 };

#[derive(Debug, Clone, Copy)]
pub(super) enum Item {
    /// `label` is a hash of the id, which may be long. `chance` is that of a look and a click, and
    /// NaN if it is not known.
    Show {
        label: u64,
        reward: f64,
        chance: f64,
    },
    Unmatched {
        feature: u32,
        is_pair_feature: bool,
    },
    /// It follows a decision's shows, in their order, and then its unmatched features.
    End,
}

#[derive(Clone, Default)]
struct Block {
    items: Vec<Item>,
    decisions: usize,
}

#[derive(Clone, Default)]
pub struct Recent {
    full: VecDeque<Arc<Block>>,
    /// The decisions and the items in those.
    sizes: (usize, usize),
    open: Block,
    /// How many of the last decisions count, unless they have too many items.
    counted: usize,
}

impl Recent {
    /// Adds a decision that is about to be learned, unless `learn` then fails. One that came with
    /// no estimates gets the learner's.
    pub(super) fn add(
        &mut self,
        decision: &Decision,
        learner: &mut Learner,
        learn: impl FnOnce(&mut Learner) -> Result<()>,
    ) -> Result<()> {
        let Decision { row, shown, pairs, rewards, choice } = decision;
        let own;
        let estimates = if let Some(estimates) = &choice.details.estimates {
            &**estimates
        } else {
            own = learner.estimates(row, decision.shown())?;
            &own
        };
        let of_pairs = pairs.iter().flatten().flat_map(|pair| &pair.unmatched);
        let unmatched =
            row.unmatched.iter().map(|&it| (it, false)).chain(of_pairs.map(|&it| (it, true)));
        let items = &mut self.open.items;
        reserve(items, shown.len() + unmatched.clone().count() + 1, "metrics")?;
        learn(learner)?;
        items.extend(shown.iter().enumerate().map(|(j, id)| Item::Show {
            label: id.stable_hash(),
            reward: rewards[j],
            chance: learner.options().look(j) * estimates[j],
        }));
        items.extend(
            unmatched
                .map(|(feature, is_pair_feature)| Item::Unmatched { feature, is_pair_feature }),
        );
        self.end_decision();
        Ok(())
    }

    fn end_decision(&mut self) {
        self.open.items.push(Item::End);
        self.open.decisions += 1;
        self.counted = (self.counted + 1).min(MOST_DECISIONS);
        if self.open.items.len() >= BLOCK_ITEMS {
            self.close_block();
        }
    }

    /// Takes decisions that settled after its own. Like all else in a ledger, they are held to its
    /// `capacity`.
    pub(super) fn append(&mut self, later: Self, capacity: usize) {
        self.counted = (self.counted + later.counted).min(MOST_DECISIONS).min(capacity);
        if !later.full.is_empty() {
            self.close_block();
            later.full.into_iter().for_each(|block| self.push_block(block));
        }
        self.open.items.extend(later.open.items);
        self.open.decisions += later.open.decisions;
        if self.open.items.len() >= BLOCK_ITEMS {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        let mut block = std::mem::take(&mut self.open);
        block.items.shrink_to_fit();
        self.push_block(Arc::new(block));
    }

    fn push_block(&mut self, block: Arc<Block>) {
        self.sizes = (self.sizes.0 + block.decisions, self.sizes.1 + block.items.len());
        self.full.push_back(block);
        while let Some(oldest) = self.full.front() {
            let rest = (self.sizes.0 - oldest.decisions, self.sizes.1 - oldest.items.len());
            if rest.0 < self.counted && rest.1 < MOST_ITEMS {
                break;
            }
            self.sizes = rest;
            self.full.pop_front();
        }
    }

    /// The items of each decision that counts, less its end, from the last decision back.
    pub(super) fn decisions(&self) -> impl Iterator<Item = &[Item]> {
        let blocks = self.full.iter().map(|block| &**block).chain([&self.open]).rev();
        let all = blocks
            .flat_map(|block| block.items.split_inclusive(|it| matches!(it, Item::End)).rev());
        let mut total = 0;
        all.take(self.counted).map_while(move |items| {
            let is_first = total == 0;
            total += items.len();
            (is_first || total <= MOST_ITEMS).then_some(&items[..items.len() - 1])
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let decisions: Vec<_> = self.decisions().collect();
        out.list(decisions.into_iter().rev(), |out, items| {
            out.list(items.iter(), |out, item| match *item {
                Item::Show { label, reward, chance } => {
                    out.u8(0);
                    out.u64(label);
                    out.f64(reward);
                    out.option((!chance.is_nan()).then_some(chance), Writer::f64);
                }
                Item::Unmatched { feature, is_pair_feature } => {
                    out.u8(1 + u8::from(is_pair_feature));
                    out.u32(feature);
                }
                Item::End => {}
            });
        });
    }

    pub(super) fn read(from: &mut Reader, learner: &Learner) -> Result<Self> {
        let (mut recent, inputs) = (Self::default(), learner.inputs());
        let fraction = |from: &mut Reader| from.f64_in(0.0, 1.0);
        for _ in 0..from.count(8)? {
            let items = from.list(5, |from| match from.u8()? {
                0 => Ok(Item::Show {
                    label: from.u64()?,
                    reward: fraction(from)?,
                    chance: from.option(fraction)?.unwrap_or(f64::NAN),
                }),
                kind @ (1 | 2) => {
                    let features =
                        if kind == 1 { Some(&*inputs.row) } else { inputs.pair.as_deref() };
                    let feature = from.ascending(&mut 0, named_features(features))?;
                    Ok(Item::Unmatched { feature, is_pair_feature: kind == 2 })
                }
                _ => Err(from.damaged("its metrics hold an unknown kind of item")),
            })?;
            reserve(&mut recent.open.items, items.len() + 1, "metrics")?;
            recent.open.items.extend(items);
            recent.end_decision();
            memory::check()?;
        }
        Ok(recent)
    }
}

/// How many features a schema has.
pub(super) fn named_features(features: Option<&Features>) -> usize {
    if let Some(Features::Named(schema)) = features { schema.columns().len() } else { 0 }
}
