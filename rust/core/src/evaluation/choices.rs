//! The chances of a policy that is no learner, and is known only by its slate.

use hashbrown::HashSet;

use crate::base::{Id, Result, ensure, filled};
use crate::learner::PositionChances;

/// A given slate or, with a chance of `epsilon`, one as long that is drawn from `eligible`.
pub(super) fn of_slate(
    slate: &[Id],
    eligible: &[Id],
    epsilon: f64,
    positions: usize,
) -> Result<PositionChances> {
    let mut seen = HashSet::new();
    for id in slate {
        ensure!(
            seen.insert(id),
            "the policy's slate repeats the label {id}: a slate has each once"
        );
    }
    let positions = positions.min(slate.len());
    let drawn: HashSet<&Id> = eligible.iter().filter(|_| epsilon > 0.0).collect();
    seen = slate[..positions].iter().collect();
    let others = eligible.iter().filter(|id| epsilon > 0.0 && seen.insert(id));
    let ids: Vec<Id> = slate[..positions].iter().chain(others).cloned().collect();
    let mut chances = filled(0.0, ids.len() * positions, "a policy's chances")?;
    for (k, (id, own)) in ids.iter().zip(chances.chunks_mut(positions.max(1))).enumerate() {
        if drawn.contains(id) {
            own[..positions.min(drawn.len())].fill(epsilon / drawn.len() as f64);
        }
        if k < positions {
            own[k] += 1.0 - epsilon;
        }
    }
    Ok(PositionChances { labels: ids, positions, chances })
}

impl PositionChances {
    /// The chance of the `k`th of `labels` at a position.
    pub(super) fn at(&self, k: usize, position: usize) -> f64 {
        if position < self.positions { self.chances[k * self.positions + position] } else { 0.0 }
    }
}
