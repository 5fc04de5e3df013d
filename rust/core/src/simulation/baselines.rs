//! Slates that take no learning, to measure a learner against.

use super::scorer::Scorer;
use super::stream::Stream;
use crate::base::hash::mix;
use crate::base::{Result, Watch};
use crate::input::Row;

/// The scores of two ways to choose that ignore the row, on a learner's stream and by its loss.
pub struct Baselines<'a> {
    /// A new draw in every round, of the learner's mean length, rounded, and at least 1.
    pub random: Scorer<'a>,
    /// The best slate for the labels' frequencies over the whole stream.
    pub best_fixed: Scorer<'a>,
}

impl<'a> Baselines<'a> {
    /// `played` has scored a learner on the whole stream.
    pub fn beside(played: &Scorer<'a>, seed: u64, watch: &mut Watch) -> Result<Self> {
        let (labels, rounds) = (played.shows.len(), played.rounds());
        let mean_size = played.shows.iter().sum::<f64>() / rounds.max(1) as f64;
        let size = (mean_size.round() as usize).max(1).min(labels);
        let best = played.length.best_slate(&frequencies(&played.stream, labels, watch)?);
        let regret_work = if played.stream.probabilities.is_some() { 50 * labels } else { 0 };
        let work = 200 + 20 * (size + best.len()) + row_work(&played.stream) + regret_work;

        let mut baselines = Self { random: played.anew()?, best_fixed: played.anew()? };
        let (mut order, mut rewards) = ((0..labels).collect::<Vec<_>>(), Vec::new());
        let mut counter = mix(seed);
        for _ in 0..rounds {
            // The first steps of a Fisher–Yates shuffle are uniform from any starting order.
            for at in 0..size {
                counter = counter.wrapping_add(1);
                order.swap(at, at + (mix(counter) % (labels - at) as u64) as usize);
            }
            baselines.random.score(order[..size].iter().copied(), &mut rewards)?;
            baselines.best_fixed.score(best.iter().copied(), &mut rewards)?;
            watch.spend(work)?;
        }
        Ok(baselines)
    }
}

/// The share of rows to which each label is relevant.
fn frequencies(stream: &Stream, labels: usize, watch: &mut Watch) -> Result<Vec<f64>> {
    let (mut counts, mut row) = (vec![0.0; labels], Row::default());
    for i in 0..stream.rounds() {
        stream.relevance.read_sparse(i, &mut row)?;
        for (label, _) in row.nonzeros() {
            counts[label as usize] += 1.0;
        }
        watch.spend(row_work(stream))?;
    }
    Ok(counts.into_iter().map(|count| count / stream.rounds().max(1) as f64).collect())
}

fn row_work(stream: &Stream) -> usize {
    20 + stream.relevance.mean_stored()
}
