//! The model that all labels share: one logistic regression with a diagonal covariance, on the
//! products of z = (1, row) with ψ = (1, label features), and on the pair features r.
//!
//! It never reads a label's own state. So a driver runs it alone, and shards stay exact.

use hashbrown::HashMap;

use super::cells::Cells;
use super::label_rows::LabelRows;
use super::offsets::{Offsets, moments_of};
use super::point::{Cell, faded};
use super::shown::ShownLabels;
use super::store::{Refit, Round};
use crate::base::simd::{Lanes, Level, Quad, dispatch};
use crate::base::{Result, Watch, out_of_memory, reserve, resize};
use crate::rule::{Moments, Step, logit, shared_step};
use crate::scaling::Scaled;

/// The prior variances of z's 1 and of a row feature: with ψ's 1, and with a label feature.
const INTERCEPT_VARIANCES: [f64; 2] = [4.0, 0.125];
const FEATURE_VARIANCES: [f64; 2] = [0.2, 0.5];
const PAIR_VARIANCE: f64 = 2.0;
/// In place of the first of these for a chosen length, which would otherwise learn early that
/// nothing is worth showing, and then see nothing more.
const CHOSEN_LENGTH_VARIANCE: f64 = 0.01;
/// A label's say is halved once it has had this many shows, so that no one label takes over.
const SAY: f64 = 32.0;
/// The share of the curvature that counts, which keeps a diagonal model from growing sure too soon.
const CURVATURE_SHARE: f64 = 0.25;
/// A model with no more cells than this has them all from the start.
const DIRECT_CELLS: usize = 1 << 16;
const WHAT: &str = "the shared model";

/// The sizes of a shared model, and where it starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SharedShape {
    pub features: usize,
    pub label_features: usize,
    pub pair_features: usize,
    pub base_rate: f64,
    pub chosen_length: bool,
}

pub(crate) struct Shared {
    pub shape: SharedShape,
    /// The cells in a line of Θ: ψ's 1, the label features, and any padding to whole quads.
    stride: usize,
    /// A line for z's 1, and then for each row feature that has one.
    cells: Cells,
    /// Each such feature's line, unless all have one, in order.
    lines: Option<HashMap<u32, u32>>,
    pub pairs: Cells,
}

#[derive(Default)]
pub(crate) struct SharedBuffers {
    /// The lines of z's non-zero values, and those values.
    terms: Vec<(usize, f64)>,
    psi: Scaled,
    /// ψ or, with no label features, z; and the cells that go with that z.
    dense: Vec<f64>,
    gathered: Cells,
}

impl SharedShape {
    /// Where the cell for ψⱼ starts, in the line of z's 1 or of a row feature.
    pub fn prior(&self, intercept: bool, j: usize) -> Cell {
        match (intercept, j) {
            (true, 0) if self.chosen_length => [logit(self.base_rate), CHOSEN_LENGTH_VARIANCE],
            (true, 0) => [logit(self.base_rate), INTERCEPT_VARIANCES[0]],
            (true, _) => [0.0, INTERCEPT_VARIANCES[1]],
            (false, _) => [0.0, FEATURE_VARIANCES[j.min(1)]],
        }
    }

    pub const PAIR_PRIOR: Cell = [0.0, PAIR_VARIANCE];
}

impl Shared {
    pub fn new(shape: SharedShape) -> Self {
        let stride = if shape.label_features == 0 {
            1
        } else {
            (1 + shape.label_features).next_multiple_of(4)
        };
        let direct = (1 + shape.features) * stride <= DIRECT_CELLS;
        let (cells, pairs) = Default::default();
        let mut shared = Self { shape, stride, cells, lines: (!direct).then(HashMap::new), pairs };
        (0..=if direct { shape.features } else { 0 }).for_each(|line| shared.push_line(line == 0));
        (0..shape.pair_features).for_each(|_| shared.pairs.push(SharedShape::PAIR_PRIOR));
        shared
    }

    pub fn try_clone(&self) -> Result<Self> {
        let mut lines = self.lines.as_ref().map(|_| HashMap::new());
        if let (Some(copy), Some(own)) = (&mut lines, &self.lines) {
            copy.try_reserve(own.len()).map_err(|_| out_of_memory::<u64>(own.len(), WHAT))?;
            copy.extend(own);
        }
        Ok(Self { cells: self.cells.try_clone()?, lines, pairs: self.pairs.try_clone()?, ..*self })
    }

    /// A copy with at least as many columns of each kind, the new ones at the prior.
    pub fn reshaped(&self, shape: SharedShape, watch: &mut Watch) -> Result<Self> {
        let mut new = Self::new(shape);
        for feature in std::iter::once(None).chain(self.features()?.into_iter().map(Some)) {
            self.cells_of(feature)
                .enumerate()
                .try_for_each(|(j, cell)| new.set_cell(feature, j, cell))?;
            watch.spend(50 * self.stride)?;
        }
        (0..self.shape.pair_features).for_each(|j| new.pairs.set(j, self.pairs.get(j)));
        Ok(new)
    }

    fn push_line(&mut self, intercept: bool) {
        (0..self.stride).for_each(|j| self.cells.push(self.shape.prior(intercept, j)));
    }

    #[inline(always)]
    fn line(&self, feature: u32) -> Option<usize> {
        self.lines
            .as_ref()
            .map_or(Some(feature + 1), |lines| lines.get(&feature).copied())
            .map(|line| line as usize)
    }

    /// A feature's line, which is added if need be.
    #[inline]
    fn line_for(&mut self, feature: u32) -> Result<usize> {
        self.line(feature).map_or_else(|| self.add_line(feature), Ok)
    }

    #[cold]
    fn add_line(&mut self, feature: u32) -> Result<usize> {
        let line = self.cells.weights.len() / self.stride;
        self.cells.reserve(self.stride)?;
        if let Some(lines) = &mut self.lines {
            lines.try_reserve(1).map_err(|_| out_of_memory::<u64>(line, WHAT))?;
            lines.insert(feature, line as u32);
        }
        self.push_line(false);
        Ok(line)
    }

    /// The cells of z's 1, or of a row feature, for ψ's 1 and each label feature.
    pub fn cells_of(&self, feature: Option<u32>) -> impl ExactSizeIterator<Item = Cell> {
        let line = feature.map_or(Some(0), |feature| self.line(feature));
        let cell = move |j| {
            line.map_or(self.shape.prior(false, j), |line| self.cells.get(line * self.stride + j))
        };
        let count = self.shape.label_features + 1;
        (0..count).map(cell)
    }

    pub fn set_cell(&mut self, feature: Option<u32>, j: usize, cell: Cell) -> Result<()> {
        let line = feature.map_or(Ok(0), |feature| self.line_for(feature))?;
        self.cells.set(line * self.stride + j, cell);
        Ok(())
    }

    /// The row features whose cells are not all at the prior, ascending.
    pub fn features(&self) -> Result<Vec<u32>> {
        let mut features = Vec::new();
        reserve(&mut features, self.cells.weights.len() / self.stride, WHAT)?;
        match &self.lines {
            Some(lines) => features.extend(lines.keys()),
            None => features.extend(0..self.shape.features as u32),
        }
        let is_learned = |(j, cell)| cell != self.shape.prior(false, j);
        features.retain(|&feature| self.cells_of(Some(feature)).enumerate().any(is_learned));
        features.sort_unstable();
        Ok(features)
    }

    /// For a row feature, whose intercepts are the cells of z's 1.
    pub fn refit(&mut self, refit: Refit) {
        let Some(line) = self.line(refit.feature) else { return };
        for j in 0..=self.shape.label_features {
            self.cells.weights[j] +=
                self.cells.refit(line * self.stride + j, refit, self.shape.prior(false, j));
        }
    }

    /// For a label feature, whose intercepts are the cells of ψ's 1.
    pub fn refit_label(&mut self, refit: Refit) {
        let j = 1 + refit.feature as usize;
        for start in (0..self.cells.weights.len()).step_by(self.stride) {
            self.cells.weights[start] +=
                self.cells.refit(start + j, refit, self.shape.prior(start == 0, j));
        }
    }

    pub fn refit_pair(&mut self, refit: Refit) {
        self.cells.weights[0] +=
            self.pairs.refit(refit.feature as usize, refit, SharedShape::PAIR_PRIOR);
    }

    /// Sums over a row's features, which leaves `offsets` with only the label's to sum over.
    #[inline]
    pub fn project(&self, row: &Scaled, level: Level, offsets: &mut Offsets) {
        let Offsets { base, weights, variances, .. } = offsets;
        weights.clear();
        variances.clear();
        if self.stride == 1 {
            let own = if self.is_whole(row) {
                self.cells.plain_moments(1, &row.values)
            } else if self.lines.is_none() {
                moments_of(&self.cells.weights[1..], &self.cells.variances[1..], row)
            } else {
                row.entries().fold(Moments::default(), |sum, (feature, z)| {
                    let [w, v] = self
                        .line(feature)
                        .map_or(self.shape.prior(false, 0), |line| self.cells.get(line));
                    sum + Moments { margin: w * z, spread: v * (z * z) }
                })
            };
            *base = Moments::from(self.cells.get(0)) + own;
            return;
        }
        weights.extend_from_slice(&self.cells.weights[..self.stride]);
        variances.extend_from_slice(&self.cells.variances[..self.stride]);
        dispatch!(level, |_| {
            for (feature, z) in row.entries() {
                if let Some(line) = self.line(feature) {
                    let start = line * self.stride;
                    weights
                        .iter_mut()
                        .zip(&self.cells.weights[start..])
                        .for_each(|(sum, w)| *sum += w * z);
                    variances
                        .iter_mut()
                        .zip(&self.cells.variances[start..])
                        .for_each(|(sum, v)| *sum += v * (z * z));
                } else {
                    variances
                        .iter_mut()
                        .enumerate()
                        .for_each(|(j, sum)| *sum += FEATURE_VARIANCES[j.min(1)] * (z * z));
                }
            }
        });
        *base = Moments { margin: weights.remove(0), spread: variances.remove(0) };
        weights.truncate(self.shape.label_features);
        variances.truncate(self.shape.label_features);
    }

    /// θ·r and Σ u·r².
    #[inline]
    pub fn pair_moments(&self, pair: &Scaled) -> Moments {
        moments_of(&self.pairs.weights, &self.pairs.variances, pair)
    }

    /// Allocates all that it will take to learn the rounds. No result changes.
    #[inline]
    pub(super) fn make_room(
        &mut self,
        rounds: &[Round],
        rows: Option<&LabelRows>,
        buffers: &mut SharedBuffers,
    ) -> Result<()> {
        let most = 4 + rounds.iter().map(|round| round.row.values.len()).max().unwrap_or(0);
        buffers.terms.clear();
        buffers.gathered.clear();
        reserve(&mut buffers.terms, most, WHAT)?;
        buffers.gathered.reserve(most)?;
        resize(&mut buffers.dense, most.max(self.stride), 0.0, WHAT)?;
        rows.map_or(Ok(()), |rows| rows.make_room_in(&mut buffers.psi))?;
        if self.lines.is_some() {
            for round in rounds.iter().filter(|round| !round.feedback.is_empty()) {
                round
                    .row
                    .entries()
                    .filter(|entry| entry.1 != 0.0)
                    .try_for_each(|entry| self.line_for(entry.0).map(|_| ()))?;
            }
        }
        Ok(())
    }

    /// Takes a step for each of a round's labels in turn, counts its show, and gives its feedback
    /// the offset that its own step is to start from.
    #[inline]
    pub(super) fn learn(
        &mut self,
        level: Level,
        (shown, rows): (&mut ShownLabels, Option<&LabelRows>),
        round: &mut Round,
        buffers: &mut SharedBuffers,
        watch: &mut Watch,
    ) -> Result<()> {
        if round.feedback.is_empty() {
            return Ok(());
        }
        self.load_row(&round.row, buffers);
        let work = 200 + 3 * (1 + round.row.values.len()) * self.stride;
        dispatch!(level, |lanes| {
            // Like labels stay alike if each starts from the offset that it had before the row.
            for seen in round.feedback.iter_mut().filter(|_| round.is_full) {
                self.load_label(rows, seen.slot, buffers);
                seen.offset = self.moments(lanes, buffers).margin;
                watch.spend(work)?;
            }
            for (i, seen) in round.feedback.iter_mut().enumerate() {
                self.load_label(rows, seen.slot, buffers);
                let (mut moments, pair) = (self.moments(lanes, buffers), round.pairs.get(i));
                moments = pair.map_or(moments, |pair| moments + self.pair_moments(pair));
                if !round.is_full {
                    seen.offset = moments.margin;
                }
                let say = SAY / (SAY + shown.count_show(seen.slot, seen.reward));
                let step = shared_step(
                    Moments { spread: say * moments.spread, ..moments },
                    seen.reward,
                    seen.look,
                );
                let step = Step {
                    gain: say * step.gain,
                    curvature: CURVATURE_SHARE * say * step.curvature,
                };
                self.step(lanes, buffers, step);
                for (column, r) in pair.into_iter().flat_map(Scaled::entries) {
                    self.pairs.step_one(column as usize, r, step);
                }
                watch.spend(work)?;
            }
            Ok::<_, crate::base::Error>(())
        })?;
        if self.is_whole(&round.row) {
            self.cells.copy_from(&buffers.gathered);
        } else if self.stride == 1 {
            for (at, &(line, _)) in buffers.terms.iter().enumerate() {
                self.cells.set(line, buffers.gathered.get(at));
            }
        }
        Ok(())
    }

    /// Whether there is one cell for each of z's values, in the same order, and no other.
    #[inline(always)]
    fn is_whole(&self, row: &Scaled) -> bool {
        self.stride == 1 && self.lines.is_none() && row.values.len() == self.shape.features
    }

    /// With no label features, the row's cells are gathered, so that they are stepped as one run.
    #[inline]
    fn load_row(
        &self,
        row: &Scaled,
        SharedBuffers { terms, dense, gathered, .. }: &mut SharedBuffers,
    ) {
        if self.is_whole(row) {
            dense.clear();
            dense.push(1.0);
            gathered.clear();
            let (weights, variances) = (&self.cells.weights, &self.cells.variances);
            for (part, values) in [
                (dense, &row.values),
                (&mut gathered.weights, weights),
                (&mut gathered.variances, variances),
            ] {
                part.extend_from_slice(values);
                part.resize(weights.len().next_multiple_of(4), 0.0);
            }
            return;
        }
        terms.clear();
        terms.push((0, 1.0));
        terms.extend(
            row.entries()
                .filter(|entry| entry.1 != 0.0)
                .filter_map(|(feature, z)| Some((self.line(feature)?, z))),
        );
        dense.clear();
        if self.stride > 1 {
            return dense.resize(self.stride, 0.0);
        }
        gathered.clear();
        let padded = terms.len().next_multiple_of(4);
        dense.extend(terms.iter().map(|term| term.1));
        gathered.weights.extend(terms.iter().map(|term| self.cells.weights[term.0]));
        gathered.variances.extend(terms.iter().map(|term| self.cells.variances[term.0]));
        for part in [dense, &mut gathered.weights, &mut gathered.variances] {
            part.resize(padded, 0.0);
        }
    }

    #[inline(always)]
    fn load_label(&self, rows: Option<&LabelRows>, slot: u32, buffers: &mut SharedBuffers) {
        let Some(rows) = rows else { return };
        rows.scale(slot, &mut buffers.psi);
        if self.is_dense(&buffers.psi) {
            buffers.dense.fill(0.0);
            buffers.dense[0] = 1.0;
            buffers.psi.entries().for_each(|(column, x)| buffers.dense[1 + column as usize] = x);
        }
    }

    #[inline(always)]
    fn is_dense(&self, psi: &Scaled) -> bool {
        self.stride <= 4 * (1 + psi.values.len())
    }

    /// zᵀΘψ and its spread, for the row and label that are loaded.
    #[inline(always)]
    fn moments(
        &self,
        lanes: impl Lanes,
        SharedBuffers { terms, psi, dense, gathered }: &SharedBuffers,
    ) -> Moments {
        if self.stride == 1 {
            return gathered.moments(lanes, 0, dense).map(Quad::sum).into();
        }
        if self.is_dense(psi) {
            let mut sums = [Quad::ZERO; 2];
            for &(line, z) in terms {
                let [margin, spread] = self.cells.moments(lanes, line * self.stride, dense);
                sums = [
                    lanes.mul_add(Quad::splat(z), margin, sums[0]),
                    lanes.mul_add(Quad::splat(z * z), spread, sums[1]),
                ];
            }
            return sums.map(Quad::sum).into();
        }
        terms.iter().fold(Moments::default(), |sum, &(line, z)| {
            let start = line * self.stride;
            let own = moments_of(
                &self.cells.weights[start + 1..],
                &self.cells.variances[start + 1..],
                psi,
            );
            let Moments { margin, spread } = own + self.cells.get(start).into();
            sum + Moments { margin: z * margin, spread: z * z * spread }
        })
    }

    #[inline(always)]
    fn step(
        &mut self,
        lanes: impl Lanes,
        SharedBuffers { terms, psi, dense, gathered }: &mut SharedBuffers,
        step: Step,
    ) {
        if self.stride == 1 {
            return gathered.step(lanes, 0, dense, step);
        }
        for &(line, z) in &*terms {
            let (start, step) = (
                line * self.stride,
                Step { gain: step.gain * z, curvature: step.curvature * z * z },
            );
            if self.is_dense(psi) {
                self.cells.step(lanes, start, dense, step);
                continue;
            }
            self.cells.step_one(start, 1.0, step);
            for (column, x) in psi.entries() {
                self.cells.step_one(start + 1 + column as usize, x, step);
            }
        }
    }

    /// A copy in which all past evidence counts `keep` times, less the lines that are then at the
    /// prior to rounding.
    pub(super) fn decayed(&self, keep: f64, watch: &mut Watch) -> Result<Self> {
        let mut decayed = Self::new(self.shape);
        for feature in std::iter::once(None).chain(self.features()?.into_iter().map(Some)) {
            let prior = |j| self.shape.prior(feature.is_none(), j);
            let cells = || {
                self.cells_of(feature).enumerate().map(|(j, cell)| (j, faded(cell, prior(j), keep)))
            };
            if feature.is_none() || cells().any(|(_, (_, is_back))| !is_back) {
                cells().try_for_each(|(j, (cell, _))| decayed.set_cell(feature, j, cell))?;
            }
            watch.spend(50 + 30 * self.stride)?;
        }
        for at in 0..self.shape.pair_features {
            decayed.pairs.set(at, faded(self.pairs.get(at), SharedShape::PAIR_PRIOR, keep).0);
        }
        Ok(decayed)
    }

    /// The number of weights.
    pub fn len(&self) -> usize {
        self.cells.weights.len() + self.pairs.weights.len()
    }

    pub fn nbytes(&self) -> usize {
        16 * self.len() + self.lines.as_ref().map_or(0, HashMap::allocation_size)
    }
}
