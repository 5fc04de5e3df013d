//! How long a slate is: fixed, or whatever has the least expected loss (Lemma 1).

use crate::base::{Result, ensure};

/// A table has a cost for every position of every length, so it grows with the square of this.
pub const MAX_TABULATED_SIZE: usize = 2048;

#[derive(Debug, Clone, PartialEq)]
pub enum Length {
    Fixed(usize),
    Chosen(Costs),
}

/// A relevant label left out costs a, the `miss_cost`. An irrelevant one at position j of s costs
/// (1−a)·c(j, s).
#[derive(Debug, Clone, PartialEq)]
pub struct Costs {
    pub miss_cost: f64,
    pub min_size: usize,
    pub max_size: Option<usize>,
    pub positions: PositionCosts,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PositionCosts {
    Constant,
    Linear,
    /// c(1,1), c(1,2), c(2,2), c(1,3), … up to `max_size`.
    Table(Vec<f64>),
}

impl PositionCosts {
    /// c(j, s), with j counted from 1.
    pub fn at(&self, j: usize, s: usize) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Linear => (s - j + 1) as f64 / s as f64,
            Self::Table(table) => table[s * (s - 1) / 2 + j - 1],
        }
    }
}

impl Length {
    /// The one way to read the slate options, each of which the user may have left out.
    pub fn from_options(
        size: Option<usize>,
        miss_cost: Option<f64>,
        min_size: Option<usize>,
        max_size: Option<usize>,
        positions: Option<PositionCosts>,
    ) -> Result<Self> {
        ensure!(
            size.is_some() != miss_cost.is_some(),
            "give exactly one of size, to rank that many labels, and miss_cost, to have each \
             slate's length chosen"
        );
        let length = if let Some(miss_cost) = miss_cost {
            let positions = positions.unwrap_or(PositionCosts::Constant);
            Self::Chosen(Costs { miss_cost, min_size: min_size.unwrap_or(0), max_size, positions })
        } else {
            for (name, given) in [
                ("min_size", min_size.is_some()),
                ("max_size", max_size.is_some()),
                ("position_costs", positions.is_some()),
            ] {
                ensure!(!given, "{name} has no effect beside size: it goes with miss_cost");
            }
            Self::Fixed(size.unwrap_or(0))
        };
        length.check()?;
        Ok(length)
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Fixed(size) => {
                ensure!(*size > 0, "size is 0: it must be at least 1");
                Ok(())
            }
            Self::Chosen(costs) => costs.check(),
        }
    }

    /// `None` for a fixed size.
    pub fn miss_cost(&self) -> Option<f64> {
        if let Self::Chosen(costs) = self { Some(costs.miss_cost) } else { None }
    }

    /// The longest slate that can be chosen.
    pub fn most(&self) -> usize {
        match self {
            Self::Fixed(size) => *size,
            Self::Chosen(costs) => costs.max_size.unwrap_or(usize::MAX),
        }
    }
}

impl Costs {
    fn check(&self) -> Result<()> {
        let (a, least) = (self.miss_cost, self.min_size);
        ensure!((0.0..=1.0).contains(&a), "miss_cost is {a:?}: it must be from 0 to 1");
        if let Some(most) = self.max_size {
            ensure!(most > 0, "max_size is 0: it must be at least 1");
            ensure!(least <= most, "min_size is {least}, which is more than max_size, {most}");
        }
        let PositionCosts::Table(table) = &self.positions else { return Ok(()) };
        let most = Self::tabulated_size(self.max_size)?;
        ensure!(table.len() == most * (most + 1) / 2, "position_costs does not match max_size");
        for s in 1..=most {
            let mut before = 1.0;
            for j in 1..=s {
                let cost = self.positions.at(j, s);
                ensure!(
                    (0.0..=before).contains(&cost),
                    "position_costs({j}, {s}) is {cost:?}: costs must be from 0 to 1, and must \
                     not increase down a slate"
                );
                before = cost;
            }
        }
        Ok(())
    }

    /// The length up to which a cost function is to be tabulated.
    pub fn tabulated_size(max_size: Option<usize>) -> Result<usize> {
        let most = max_size.unwrap_or(usize::MAX);
        ensure!(
            most <= MAX_TABULATED_SIZE,
            "a function for position_costs is tabulated once, so it needs a max_size of at most \
             {MAX_TABULATED_SIZE}"
        );
        Ok(most)
    }

    /// The probability that a label must exceed to be shown, where that does not depend on others.
    pub(crate) fn threshold(&self) -> Option<f64> {
        (self.positions == PositionCosts::Constant && self.min_size == 0)
            .then_some(1.0 - self.miss_cost)
    }

    /// The best length for probabilities in descending order, the shorter winning a tie; and
    /// whether it would stand if there were more, smaller ones.
    pub(crate) fn choose(&self, p: &[f64]) -> (usize, bool) {
        self.choose_beyond(p, 0)
    }

    /// The same, if the first so many must be shown, and are in any order.
    pub(crate) fn choose_beyond(&self, p: &[f64], fixed: usize) -> (usize, bool) {
        let p = &p[..p.len().min(self.max_size.unwrap_or(usize::MAX))];
        let (a, least) = (self.miss_cost, self.min_size.max(fixed).min(p.len()));
        if self.positions == PositionCosts::Constant {
            let length = least + p[least..].partition_point(|&p| p > 1.0 - a);
            return (length, length < p.len());
        }
        // The loss of showing s labels, less that of showing none, is (1−a)·waste − a·found.
        let (mut found, mut misses, mut running) = (0.0, 0.0, 0.0);
        let (mut best, mut best_loss) = (0, if least == 0 { 0.0 } else { f64::INFINITY });
        let mut before = 0.0;
        for s in 1..=p.len() {
            found += p[s - 1];
            let waste = if self.positions == PositionCosts::Linear {
                misses += 1.0 - p[s - 1];
                running += misses;
                running / s as f64
            } else {
                (1..=s).map(|j| self.positions.at(j, s) * (1.0 - p[j - 1])).sum()
            };
            let loss = (1.0 - a) * waste - a * found;
            if s >= least && loss < best_loss {
                (best, best_loss) = (s, loss);
            }
            // With linear costs the loss is convex in s from 1 on, so a rise is for good.
            // A step adds (1−a)/2 times a weighted mean of 1−p so far, less a·p. Fixed labels may
            // have raised that mean, but it can fall no further than to this label's 1−p.
            let is_for_good =
                fixed == 0 || (s > fixed && (1.0 - a) * (1.0 - p[s - 1]) >= 2.0 * a * p[s - 1]);
            if self.positions == PositionCosts::Linear
                && is_for_good
                && s > self.min_size.max(1)
                && loss >= before
            {
                return (best, true);
            }
            before = loss;
        }
        (best, false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linear_costs_are_decided_beyond_a_pin_but_not_by_the_rise_that_it_causes() {
        let costs =
            Costs { miss_cost: 0.2, min_size: 0, max_size: None, positions: PositionCosts::Linear };
        let mut p = vec![0.0; 4];
        p.extend([0.99; 30]);
        assert_eq!(costs.choose_beyond(&p, 4), (34, false));
        p.extend([0.01; 2]);
        assert_eq!(costs.choose_beyond(&p, 4), (34, true));
    }
}
