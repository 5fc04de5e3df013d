//! Estimates how often each position is looked at, from a log with propensities.
//!
//! A click on label k at position j is taken to have the chance eⱼ·r(x, k). A policy puts the better
//! labels first, so click rates by position overstate the bias. Weighing each impression by 1/π,
//! its inverse propensity, gives every position of a label the same mix of requests. So
//!
//! ```text
//! R(k, j) = Σ y/π ÷ Σ 1/π   estimates   eⱼ·aₖ,   and rests on   n(k, j) = (Σ 1/π)² ÷ Σ 1/π²
//! ```
//!
//! impressions. e and a maximise the Poisson likelihood of n·R clicks in n impressions, found by
//! fitting each in turn. Every position is also given one click that just meets what was expected of
//! it, so that one with few clicks stays near the mean.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::base::{Id, Result, ensure};

/// Later positions are counted with the last of these.
const MOST_POSITIONS: usize = 100;
const MOST_STEPS: usize = 500;
/// Keeps the squares of weights finite.
const LEAST_PROPENSITY: f64 = 1e-100;

#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    weights: f64,
    squares: f64,
    clicks: f64,
}

/// A label at a position: n, and n·R.
struct Cell {
    position: usize,
    shows: f64,
    clicks: f64,
}

#[derive(Debug, Default)]
pub struct ExaminationFit {
    /// Each label's place in `sums`, whose order makes the result repeatable.
    places: HashMap<Id, usize>,
    sums: Vec<BTreeMap<usize, Sums>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Examination {
    /// By position. The greatest is 1.
    pub chances: Vec<f64>,
    /// The effective number of clicks that each rests on.
    pub clicks: Vec<f64>,
}

impl ExaminationFit {
    pub fn add(&mut self, label: Id, position: usize, reward: f64, propensity: f64) {
        // A label that could come nowhere else says nothing of the other positions.
        if !(propensity > 0.0 && propensity < 1.0) {
            return;
        }
        let place = *self.places.entry(label).or_insert(self.sums.len());
        if place == self.sums.len() {
            self.sums.push(BTreeMap::new());
        }
        let sums = self.sums[place].entry(position.min(MOST_POSITIONS - 1)).or_default();
        let weight = 1.0 / propensity.max(LEAST_PROPENSITY);
        sums.weights += weight;
        sums.squares += weight * weight;
        sums.clicks += weight * reward;
    }

    pub fn finish(&self) -> Result<Examination> {
        let labels: Vec<Vec<Cell>> = self
            .sums
            .iter()
            .filter(|by| by.len() > 1 && by.values().any(|sums| sums.clicks > 0.0))
            .map(|by| by.iter().map(|(&position, sums)| sums.cell(position)).collect())
            .collect();
        ensure!(
            !labels.is_empty(),
            "no label that has a click came at two positions by chance, so positions cannot be \
             compared; log a policy that samples or has an epsilon"
        );
        let count = labels.iter().flatten().map(|cell| cell.position + 1).max().unwrap_or(0);
        let mut clicks = vec![0.0; count];
        for cell in labels.iter().flatten() {
            clicks[cell.position] += cell.clicks;
        }
        let mut chances = vec![1.0; count];
        for _ in 0..MOST_STEPS {
            let next = step(&labels, &clicks, &chances);
            let settled =
                next.iter().zip(&chances).all(|(new, old)| (new / old - 1.0).abs() < 1e-7);
            chances = next;
            if settled {
                break;
            }
        }
        // A position that no label shares with another is taken to be like the one before it.
        let mut compared = vec![false; count];
        labels.iter().flatten().for_each(|cell| compared[cell.position] = true);
        let first = compared.iter().position(|&is| is).unwrap_or(0);
        for j in (0..count).filter(|&j| !compared[j]) {
            chances[j] = chances[if j < first { first } else { j - 1 }];
        }
        let greatest = chances.iter().copied().fold(0.0, f64::max);
        Ok(Examination { chances: chances.iter().map(|e| e / greatest).collect(), clicks })
    }
}

impl Sums {
    fn cell(&self, position: usize) -> Cell {
        let shows = self.weights * self.weights / self.squares;
        Cell { position, shows, clicks: shows * self.clicks / self.weights }
    }
}

/// Fits each a to e, and then e to those.
fn step(labels: &[Vec<Cell>], clicks: &[f64], chances: &[f64]) -> Vec<f64> {
    let mut expected = vec![0.0; clicks.len()];
    for cells in labels {
        let looks: f64 = cells.iter().map(|cell| cell.shows * chances[cell.position]).sum();
        let appeal = cells.iter().map(|cell| cell.clicks).sum::<f64>() / looks;
        for cell in cells {
            expected[cell.position] += cell.shows * appeal;
        }
    }
    clicks
        .iter()
        .zip(expected)
        .map(|(clicks, expected)| (clicks + 1.0) / (expected + 1.0))
        .collect()
}
