//! The two losses, and the slate that minimises each.

use super::Length;

impl Length {
    /// The loss of a slate whose labels, in order, are relevant with the independent probabilities
    /// `shown`, when those of the labels left out add up to `left_out`. With probabilities of 0
    /// and 1 it is the loss of one outcome.
    ///
    /// For a fixed size S it counts the pairs in the wrong order, and S for each relevant label
    /// left out.
    pub fn loss(&self, shown: &[f64], left_out: f64) -> f64 {
        match self {
            Self::Fixed(size) => {
                let (mut misses_above, mut wrong_pairs) = (0.0, 0.0);
                for p in shown {
                    wrong_pairs += misses_above * p;
                    misses_above += 1.0 - p;
                }
                wrong_pairs + *size as f64 * left_out
            }
            Self::Chosen(costs) => {
                let waste =
                    |(j, p): (usize, &f64)| costs.positions.at(j + 1, shown.len()) * (1.0 - p);
                let waste: f64 = shown.iter().enumerate().map(waste).sum();
                costs.miss_cost * left_out + (1.0 - costs.miss_cost) * waste
            }
        }
    }

    /// The expected loss of showing distinct positions of `p`.
    pub fn expected_loss(&self, shown: &[usize], p: &[f64]) -> f64 {
        let shown: Vec<f64> = shown.iter().map(|&label| p[label]).collect();
        self.loss(&shown, (p.iter().sum::<f64>() - shown.iter().sum::<f64>()).max(0.0))
    }

    /// The positions of `p` to show, in order, for the least expected loss.
    pub fn best_slate(&self, p: &[f64]) -> Vec<usize> {
        let likelier = |&i: &usize, &j: &usize| p[j].total_cmp(&p[i]).then(i.cmp(&j));
        let mut slate: Vec<usize> = (0..p.len()).collect();
        if self.most() < p.len() {
            slate.select_nth_unstable_by(self.most(), likelier);
            slate.truncate(self.most());
        }
        slate.sort_unstable_by(likelier);
        if let Self::Chosen(costs) = self {
            let sorted: Vec<f64> = slate.iter().map(|&label| p[label]).collect();
            slate.truncate(costs.choose(&sorted).0);
        }
        slate
    }
}
