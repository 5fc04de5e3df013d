//! How a ledger has been doing, summed over its [`Recent`] decisions.

use std::collections::BTreeMap;

use super::recent::{Item, Recent};
use crate::base::{Result, reserve};
use crate::learner::log_loss::loss;

/// Each mean is `None` if there is nothing to take it over.
#[derive(Debug, Default)]
pub struct Metrics {
    pub decisions: usize,
    pub shows: usize,
    /// The sum of the rewards.
    pub clicks: f64,
    pub click_rate: Option<f64>,
    pub click_rate_by_position: Vec<f64>,
    /// These three are over the shows that have an estimate.
    pub mean_estimate: Option<f64>,
    pub log_loss: Option<f64>,
    /// That of the best constant, which is their click rate.
    pub constant_log_loss: Option<f64>,
    pub labels_shown: usize,
    /// The rows with an unmatched category, by whether it is a pair feature's, and by feature.
    pub unmatched: BTreeMap<(bool, u32), usize>,
}

#[derive(Default, Clone, Copy)]
struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    fn add(&mut self, value: f64) {
        (self.sum, self.count) = (self.sum + value, self.count + 1);
    }

    fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl Recent {
    pub fn metrics(&self) -> Result<Metrics> {
        let (mut metrics, mut labels, mut positions) = (Metrics::default(), Vec::new(), Vec::new());
        let [mut rewards, mut foreseen, mut chances, mut losses] = [Mean::default(); 4];
        for items in self.decisions() {
            metrics.decisions += 1;
            reserve(&mut labels, items.len(), "metrics")?;
            reserve(&mut positions, items.len(), "metrics")?;
            let mut position = 0;
            for item in items {
                match *item {
                    Item::Show { label, reward, chance } => {
                        positions.resize(positions.len().max(position + 1), Mean::default());
                        positions[position].add(reward);
                        position += 1;
                        rewards.add(reward);
                        labels.push(label);
                        if !chance.is_nan() {
                            foreseen.add(reward);
                            chances.add(chance);
                            losses.add(loss(reward, chance));
                        }
                    }
                    Item::Unmatched { feature, is_pair_feature } => {
                        *metrics.unmatched.entry((is_pair_feature, feature)).or_default() += 1;
                    }
                    Item::End => {}
                }
            }
        }
        labels.sort_unstable();
        labels.dedup();
        Ok(Metrics {
            shows: rewards.count,
            clicks: rewards.sum,
            click_rate: rewards.value(),
            click_rate_by_position: positions.into_iter().filter_map(Mean::value).collect(),
            mean_estimate: chances.value(),
            log_loss: losses.value(),
            constant_log_loss: foreseen.value().map(|rate| loss(rate, rate)),
            labels_shown: labels.len(),
            ..metrics
        })
    }
}
