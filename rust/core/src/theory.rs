//! The paper's bounds, with the corrections that `docs/algorithm.md` explains.

use crate::options::not_negative;
use crate::rule::{Link, PaperRule, Projection, log_volume};
use crate::slate::Length;
use crate::{Result, ensure};

/// The most that one round's regret can be when every margin is within its width, given the
/// widths of the slate's labels in order: Lemma 7 for a chosen length, Lemma 8 for a fixed size.
pub fn round_bound(length: &Length, link: Link, widths: &[f64]) -> Result<f64> {
    check_shown(length, widths.len())?;
    let weight = |j: usize| match length {
        Length::Fixed(size) => 4.0 * *size as f64,
        Length::Chosen(costs) => {
            let a = costs.miss_cost;
            2.0 * (a + (1.0 - a) * costs.positions.at(j + 1, widths.len()))
        }
    };
    let mut sum = 0.0;
    for (j, &width) in widths.iter().enumerate() {
        not_negative("a width", width)?;
        sum += weight(j) * width;
    }
    Ok(link.constants(1.0).lipschitz * sum)
}

/// Refuses a slate that is longer than its options allow.
pub fn check_shown(length: &Length, shown: usize) -> Result<()> {
    let most = length.most();
    ensure!(shown <= most, "the slate has {shown} labels, and its size is at most {most}");
    Ok(())
}

/// A run of the paper's rule on its own model, in which every ‖uᵢ‖ is at most `norm_bound`.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub rounds: usize,
    pub labels: usize,
    pub features: usize,
    pub link: Link,
    pub radius: f64,
    pub norm_bound: f64,
    pub delta: f64,
}

impl Run {
    /// M = 2·C·d·ln(1 + T/d), which bounds the sum of one label's squared widths.
    fn squared_widths(&self, norm_bound: Option<f64>) -> Result<f64> {
        not_negative("norm_bound", self.norm_bound)?;
        let rule =
            PaperRule::new(self.link, self.radius, norm_bound, self.delta, None, Projection::All)?;
        let rounds = self.rounds as f64;
        let confidence = rule.confidence(self.labels, self.features, rounds.max(1.0));
        Ok(2.0 * confidence * log_volume(self.features, rounds))
    }

    /// `c_L`·K
    fn steepness(&self) -> f64 {
        self.link.constants(self.radius).lipschitz * self.labels as f64
    }

    /// 2·`c_L`·K·√(T·M), for a chosen length and a learner that is told the norm bound.
    pub fn theorem_2(&self) -> Result<f64> {
        let m = self.squared_widths(Some(self.norm_bound))?;
        Ok(2.0 * self.steepness() * (self.rounds as f64 * m).sqrt())
    }

    /// The same for a learner that is not told, plus 4·`c_L`·K·R for each round before growth
    /// reaches U².
    pub fn theorem_3(&self) -> Result<f64> {
        let m = self.squared_widths(None)?;
        let (constants, d) = (self.link.constants(self.radius), self.features.max(1) as f64);
        let needed = (constants.curvature * self.norm_bound).powi(2) / (constants.slope * d);
        let warm_up = (d * needed.exp_m1() + 1.0).min(self.rounds as f64);
        Ok(self.steepness() * (2.0 * (self.rounds as f64 * m).sqrt() + 4.0 * self.radius * warm_up))
    }

    /// 4·S·`c_L`·√(M·S·K·T), for a ranking of S labels.
    pub fn theorem_4(&self, size: usize) -> Result<f64> {
        let (m, s) = (self.squared_widths(Some(self.norm_bound))?, size as f64);
        let lipschitz = self.link.constants(self.radius).lipschitz;
        Ok(4.0 * s * lipschitz * (m * s * self.labels as f64 * self.rounds as f64).sqrt())
    }
}
