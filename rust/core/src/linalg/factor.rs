//! One label's state with a full covariance, and the kernels on it.
//!
//! With z = (1, x), the covariance is P = L·D·Lᵀ, where D is diagonal and L is lower triangular
//! with ones on its diagonal. Then q = Σ Dⱼ·fⱼ² with f = Lᵀz, and Bierman's update keeps every Dⱼ
//! positive, so that P cannot lose positive definiteness.
//!
//! For g = ⌈d/4⌉ a label is one run of quads:
//!
//! | quads | what |
//! |---|---|
//! | 1 | the [`Head`] |
//! | g | the features' weights |
//! | g | the intercept's column of L, below the diagonal |
//! | g | the features' part of D |
//! | 0 or 1 | padding, so that the rest starts a cache line |
//! | 4·g(g+1)/2 | the rest of L in 4 × 4 tiles: for each eight columns, row by row from the diagonal down |

use bytemuck::{Pod, Zeroable};

use crate::base::Result;
use crate::base::simd::{Lanes, Quad, Wide, dot, flat, flat_mut};
use crate::rule::{Moments, Prior, Step};

/// Four columns of four rows.
type Tile = [Quad; 4];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Head {
    pub intercept: f64,
    /// D₀
    pub intercept_variance: f64,
    /// λ, which is above every eigenvalue of the covariance of the features' weights given the
    /// intercept. It and the next field serve only speed, and are not saved.
    pub ceiling: f64,
    /// The steps to go before λ is worth measuring again.
    pub steps_to_measure: f64,
}

pub(crate) struct Factor<'a> {
    pub head: &'a Head,
    pub weights: &'a [Quad],
    pub first: &'a [Quad],
    pub diagonal: &'a [Quad],
    tiles: &'a [Tile],
}

pub(crate) struct FactorMut<'a> {
    pub head: &'a mut Head,
    pub weights: &'a mut [Quad],
    pub first: &'a mut [Quad],
    pub diagonal: &'a mut [Quad],
    tiles: &'a mut [Tile],
}

/// The length of a label's run.
pub(crate) fn quads(groups: usize) -> usize {
    (1 + 3 * groups).next_multiple_of(2) + 2 * groups * (groups + 1)
}

/// The tile that holds L's entry for features i ≥ j.
fn locate(groups: usize, i: usize, j: usize) -> usize {
    let left = j / 8 * 2;
    left * (2 * groups + 1 - left) / 2 + (2 * (i / 4 - left) + j / 4 % 2).saturating_sub(1)
}

/// q at the prior, summed as [`Factor::spread`] sums it.
pub(crate) fn prior_spread(prior: &Prior, x: &[Quad]) -> f64 {
    let (lanes, variance) = (pulp::Scalar, Quad::splat(prior.variance));
    let terms = x.iter().map(|&f| lanes.mul(lanes.mul(variance, f), f));
    prior.intercept_variance + terms.fold(Quad::ZERO, |sum, term| lanes.add(sum, term)).sum()
}

impl<'a> Factor<'a> {
    #[inline(always)]
    pub(crate) fn new(run: &'a [Quad], groups: usize) -> Self {
        let (head, run) = run.split_at(1);
        let (weights, run) = run.split_at(groups);
        let (first, run) = run.split_at(groups);
        let (diagonal, tiles) = run.split_at(groups);
        let head = bytemuck::cast_ref(&head[0]);
        Self { head, weights, first, diagonal, tiles: tiles.as_rchunks().1 }
    }

    /// L's entry for features i ≥ j.
    pub fn entry(&self, i: usize, j: usize) -> f64 {
        self.tiles[locate(self.weights.len(), i, j)][j % 4].0[i % 4]
    }

    /// L's column for feature j, from the quad that holds its diagonal down.
    #[inline(always)]
    pub(crate) fn column(&self, j: usize) -> impl Iterator<Item = Quad> {
        let groups = self.weights.len();
        (j / 4..groups).map(move |row| self.tiles[locate(groups, 4 * row, j)][j % 4])
    }

    #[inline(always)]
    pub(crate) fn margin(&self, lanes: impl Lanes, x: &[Quad]) -> f64 {
        self.head.intercept + dot(lanes, self.weights, x)
    }

    /// f₀, for a row whose intercept is `z0`.
    #[inline(always)]
    pub(crate) fn lead(&self, lanes: impl Lanes, z0: f64, x: &[Quad]) -> f64 {
        z0 + dot(lanes, self.first, x)
    }

    /// q, from f₀ and the row. Now and then `go_on` is given the next group of four columns and
    /// the sum so far, and may give up. `found` is given each group's f.
    #[inline(always)]
    pub(crate) fn spread(
        &self,
        lanes: impl Lanes,
        lead: f64,
        x: &[Quad],
        mut go_on: impl FnMut(usize, f64) -> bool,
        mut found: impl FnMut(usize, Quad),
    ) -> Option<f64> {
        let first_term = self.head.intercept_variance * lead * lead;
        let (mut sum, mut tiles) = (Quad::ZERO, self.tiles);
        // Two groups of columns at a time share the row's loads, and keep eight sums in flight.
        for group in (0..x.len()).step_by(2) {
            if !go_on(group, first_term + sum.sum()) {
                return None;
            }
            let (panel, rest) = tiles.split_at(2 * (x.len() - group) - 1);
            tiles = rest;
            let [fs] = panel_dots(lanes, panel, [&x[group..]]);
            for (half, f) in fs.into_iter().enumerate() {
                if let Some(&diagonal) = self.diagonal.get(group + half) {
                    found(group + half, f);
                    sum = lanes.add(sum, lanes.mul(lanes.mul(diagonal, f), f));
                }
            }
        }
        Some(first_term + sum.sum())
    }

    /// The moments for N rows, which share each tile's load. Every sum is made in the order of
    /// [`spread`](Self::spread), so the results are the same to the bit.
    #[inline(always)]
    pub(crate) fn moments_together<L: Lanes, const N: usize>(
        &self,
        lanes: L,
        xs: [&[Quad]; N],
    ) -> [Moments; N] {
        let sums =
            if L::IS_WIDE { self.sums_by_panel(lanes, xs) } else { self.sums_by_group(lanes, xs) };
        let mut moments = [Moments::default(); N];
        for n in 0..N {
            let lead = self.lead(lanes, 1.0, xs[n]);
            let spread = self.head.intercept_variance * lead * lead + sums[n].sum();
            moments[n] = Moments { margin: self.margin(lanes, xs[n]), spread };
        }
        moments
    }

    /// For each row, Σ Dⱼ·fⱼ² over the features, in four parts.
    #[inline(always)]
    fn sums_by_panel<const N: usize>(&self, lanes: impl Lanes, xs: [&[Quad]; N]) -> [Quad; N] {
        let (mut sums, mut tiles) = ([Quad::ZERO; N], self.tiles);
        for group in (0..self.diagonal.len()).step_by(2) {
            let (panel, rest) = tiles.split_at(2 * (self.diagonal.len() - group) - 1);
            tiles = rest;
            let mut below = xs;
            for x in &mut below {
                *x = &x[group..];
            }
            let fs = panel_dots(lanes, panel, below);
            for (half, &diagonal) in self.diagonal[group..].iter().take(2).enumerate() {
                for n in 0..N {
                    sums[n] = lanes
                        .add(sums[n], lanes.mul(lanes.mul(diagonal, fs[n][half]), fs[n][half]));
                }
            }
        }
        sums
    }

    /// The same, four columns at a time, which takes half the registers.
    #[inline(always)]
    fn sums_by_group<const N: usize>(&self, lanes: impl Lanes, xs: [&[Quad]; N]) -> [Quad; N] {
        let groups = self.diagonal.len();
        let mut sums = [Quad::ZERO; N];
        for (group, &diagonal) in self.diagonal.iter().enumerate() {
            // Below its first, a group's tiles alternate with its neighbour's.
            let (corner, height) = (locate(groups, 4 * group, 4 * group), groups - group - 1);
            let pairs = &self.tiles[corner + 1..][..2 * height].as_chunks::<2>().0[..height];
            let below = std::array::from_fn::<_, N, _>(|n| &xs[n][group + 1..][..height]);
            let mut dots = [[Quad::ZERO; 4]; N];
            for (dots, x) in dots.iter_mut().zip(xs) {
                for (dot, column) in dots.iter_mut().zip(self.tiles[corner]) {
                    *dot = lanes.mul(column, x[group]);
                }
            }
            for row in 0..height {
                let tile = &pairs[row][group % 2];
                for k in 0..4 {
                    for n in 0..N {
                        dots[n][k] = lanes.mul_add(tile[k], below[n][row], dots[n][k]);
                    }
                }
            }
            for (sum, dots) in sums.iter_mut().zip(dots) {
                let f = lanes.sums(dots);
                *sum = lanes.add(*sum, lanes.mul(lanes.mul(diagonal, f), f));
            }
        }
        sums
    }
}

/// f for a panel of eight columns, given each row from the panel's first column on.
#[inline(always)]
fn panel_dots<const N: usize>(
    lanes: impl Lanes,
    panel: &[Tile],
    mut xs: [&[Quad]; N],
) -> [Wide; N] {
    let (corner, pairs) = (halves(&panel[0]), panel[1..].as_chunks::<2>().0);
    let mut dots = [[[Quad::ZERO; 2]; 4]; N];
    for n in 0..N {
        let x = lanes.join(xs[n][0], xs[n][0]);
        (dots[n][0], dots[n][1]) = (lanes.mul_wide(corner[0], x), lanes.mul_wide(corner[1], x));
        xs[n] = &xs[n][1..][..pairs.len()];
    }
    for (row, pair) in pairs.iter().enumerate() {
        let pair: &[Wide; 4] = bytemuck::cast_ref(pair);
        for n in 0..N {
            let x = lanes.join(xs[n][row], xs[n][row]);
            for k in 0..4 {
                dots[n][k] = lanes.mul_add_wide(pair[k], x, dots[n][k]);
            }
        }
    }
    let mut fs = [[Quad::ZERO; 2]; N];
    for n in 0..N {
        fs[n] = lanes.sums_wide(dots[n]);
    }
    fs
}

#[inline(always)]
fn halves(tile: &Tile) -> [Wide; 2] {
    bytemuck::cast(*tile)
}

/// [`sweep`] for a tile and the one below it.
#[inline(always)]
fn sweep_two(
    lanes: impl Lanes,
    [upper, lower]: [&mut Tile; 2],
    mut k: Wide,
    [vs, pulls]: [Quad; 2],
) -> Wide {
    let splat = |value| [Quad::splat(value); 2];
    let (mut above, mut below) = (halves(upper), halves(lower));
    for half in [1, 0] {
        let mut columns = lanes.transpose(above[half], below[half]);
        for j in [1, 0] {
            let old = columns[j];
            columns[j] = lanes.mul_add_wide(splat(pulls.0[2 * half + j]), k, old);
            k = lanes.mul_add_wide(splat(vs.0[2 * half + j]), old, k);
        }
        [above[half], below[half]] = lanes.transpose(columns[0], columns[1]);
    }
    (*upper, *lower) = (bytemuck::cast(above), bytemuck::cast(below));
    k
}

/// A tile's share of a step: from right to left, each column gains its pull on k, and k gains v
/// times the column as it was.
#[inline(always)]
fn sweep(lanes: impl Lanes, tile: &mut Tile, k: &mut Quad, [vs, pulls]: [Quad; 2]) {
    let mut sum = *k;
    for j in (0..4).rev() {
        let old = tile[j];
        tile[j] = lanes.mul_add(Quad::splat(pulls.0[j]), sum, old);
        sum = lanes.mul_add(Quad::splat(vs.0[j]), old, sum);
    }
    *k = sum;
}

impl<'a> FactorMut<'a> {
    #[inline(always)]
    pub(crate) fn new(run: &'a mut [Quad], groups: usize) -> Self {
        let (head, run) = run.split_at_mut(1);
        let (weights, run) = run.split_at_mut(groups);
        let (first, run) = run.split_at_mut(groups);
        let (diagonal, tiles) = run.split_at_mut(groups);
        let head = bytemuck::cast_mut(&mut head[0]);
        Self { head, weights, first, diagonal, tiles: tiles.as_rchunks_mut().1 }
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> Factor<'_> {
        let Self { head, weights, first, diagonal, tiles } = self;
        Factor { head, weights, first, diagonal, tiles }
    }

    pub fn entry_mut(&mut self, i: usize, j: usize) -> &mut f64 {
        &mut self.tiles[locate(self.weights.len(), i, j)][j % 4].0[i % 4]
    }

    /// Turns a run of zeros into the prior.
    pub(crate) fn set_prior(&mut self, prior: &Prior) {
        self.head.intercept = prior.intercept;
        self.head.intercept_variance = prior.intercept_variance;
        self.diagonal.fill(Quad::splat(prior.variance));
        for j in 0..4 * self.weights.len() {
            *self.entry_mut(j, j) = 1.0;
        }
    }

    /// Gives feature j the prior's variance, free of the others. With a `usual` value, its weight at
    /// that value goes to the intercept, whose variance is then the prior's too.
    pub(crate) fn refit(&mut self, j: usize, usual: Option<f64>, features: usize, prior: &Prior) {
        if let Some(usual) = usual {
            self.head.intercept += usual * std::mem::take(&mut flat_mut(self.weights)[j]);
            self.head.intercept_variance = prior.intercept_variance;
        }
        (flat_mut(self.first)[j], flat_mut(self.diagonal)[j]) = (0.0, prior.variance);
        for other in (0..features).filter(|&other| other != j) {
            *self.entry_mut(other.max(j), other.min(j)) = 0.0;
        }
    }

    /// Takes the step that `rule` gives for the row (`z0`, `x`). `product` is the features' f, if that
    /// is known. `scratch` holds 3g quads.
    ///
    /// With h the curvature, vⱼ = Dⱼfⱼ and aⱼ = 1 + h·Σ_{m≥j} vₘfₘ, column j of L gains
    /// −h·fⱼ/aⱼ₊₁ times k = Σ_{m>j} vₘLₘ, and Dⱼ shrinks by aⱼ₊₁/aⱼ. At the end k is the old Pz.
    #[inline(always)]
    pub(crate) fn step<L: Lanes>(
        &mut self,
        lanes: L,
        (z0, x): (f64, &[Quad]),
        product: Option<&[Quad]>,
        rule: impl FnOnce(Moments) -> Step,
        scratch: &mut [Quad],
    ) -> Step {
        let groups = x.len();
        let (ks, columns) = scratch[..3 * groups].split_at_mut(groups);
        let columns = columns.as_chunks_mut::<2>().0;
        let view = self.view();
        let margin = z0 * view.head.intercept + dot(lanes, view.weights, x);
        let lead = view.lead(lanes, z0, x);
        let spread = if let Some(product) = product {
            let mut sum = Quad::ZERO;
            for ((column, &f), &diagonal) in columns.iter_mut().zip(product).zip(view.diagonal) {
                column[0] = f;
                sum = lanes.add(sum, lanes.mul(lanes.mul(diagonal, f), f));
            }
            Some(view.head.intercept_variance * lead * lead + sum.sum())
        } else {
            view.spread(lanes, lead, x, |_, _| true, |group, f| columns[group][0] = f)
        };
        let step = rule(Moments { margin, spread: spread.unwrap_or(0.0) });
        let Step { gain, curvature } = step;

        // All divisions come first, where they overlap, and turn each f into v and −h·f/a.
        let mut a = 1.0;
        for (column, diagonal) in columns.iter_mut().zip(&mut *self.diagonal).rev() {
            let f = column[0];
            let (v, hf) = (lanes.mul(*diagonal, f), lanes.mul(Quad::splat(curvature), f));
            let Quad([t0, t1, t2, t3]) = lanes.mul(hf, v);
            let (t23, t123) = (t2 + t3, t1 + (t2 + t3));
            let after = lanes.add(Quad::splat(a), Quad([t123, t23, t3, 0.0]));
            let here = lanes.add(Quad::splat(a), Quad([t0 + t123, t123, t23, t3]));
            a += t0 + t123;
            *diagonal = lanes.mul(*diagonal, lanes.div(after, here));
            *column = [v, lanes.div(lanes.mul(Quad::splat(-1.0), hf), after)];
        }

        let mut tiles = &mut *self.tiles;
        ks.fill(Quad::ZERO);
        for group in (0..groups).step_by(2).rev() {
            let (k, below) = ks[group..].split_at_mut(1);
            let (rest, pairs) = tiles.split_at_mut(tiles.len() - 2 * below.len());
            let (rest, corner) = rest.split_at_mut(rest.len() - 1);
            let (mut pairs, mut below) = (pairs.as_chunks_mut::<2>().0, below);
            tiles = rest;
            if L::IS_WIDE
                && let Some(&right) = columns.get(group + 1)
            {
                let (twos, ks, left);
                ((twos, pairs), (ks, below), left) =
                    (pairs.as_chunks_mut::<2>(), below.as_chunks_mut::<2>(), columns[group]);
                for ([[upper_left, upper], [lower_left, lower]], k) in twos.iter_mut().zip(ks) {
                    let sum = sweep_two(lanes, [upper, lower], *k, right);
                    *k = sweep_two(lanes, [upper_left, lower_left], sum, left);
                }
            }
            if let Some(&right) = columns.get(group + 1) {
                for ([_, tile], k) in pairs.iter_mut().zip(&mut *below) {
                    sweep(lanes, tile, k, right);
                }
            }
            let left = columns[group];
            sweep(lanes, &mut corner[0], &mut k[0], left);
            for ([tile, _], k) in pairs.iter_mut().zip(below) {
                sweep(lanes, tile, k, left);
            }
        }

        let v = self.head.intercept_variance * lead;
        self.head.intercept += gain * v;
        self.head.intercept_variance *= a / (a + curvature * lead * v);
        let [pull, v, gain] = [-curvature * lead / a, v, gain].map(Quad::splat);
        for ((first, weight), &k) in self.first.iter_mut().zip(&mut *self.weights).zip(&*ks) {
            *weight = lanes.mul_add(gain, lanes.mul_add(v, *first, k), *weight);
            *first = lanes.mul_add(pull, k, *first);
        }
        step
    }

    /// P⁻¹ ← keep·P⁻¹ + (1−keep)·P₀⁻¹, and w ← w₀ + keep·P·(old P)⁻¹·(w − w₀), for keep > 0.
    /// `scratch` holds 4g quads, and `pause` is called after each of d + 1 steps.
    ///
    /// That is P ← P/keep, followed by one observation of each weight at its prior mean, with
    /// 1−keep of its prior precision: so the ordinary step does it, and nothing is inverted.
    #[inline(always)]
    pub(crate) fn decay(
        &mut self,
        lanes: impl Lanes,
        keep: f64,
        features: usize,
        prior: &Prior,
        scratch: &mut [Quad],
        mut pause: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        self.head.intercept_variance /= keep;
        for variance in &mut flat_mut(self.diagonal)[..features] {
            *variance /= keep;
        }
        let (x, scratch) = scratch.split_at_mut(self.weights.len());
        for i in 0..=features {
            x.fill(Quad::ZERO);
            let (z0, mean, variance) = if let Some(one) = flat_mut(x)[..features].get_mut(i) {
                *one = 1.0;
                (0.0, 0.0, prior.variance)
            } else {
                (1.0, prior.intercept, prior.intercept_variance)
            };
            let curvature = (1.0 - keep) / variance;
            let observe = |Moments { margin, spread }| Step {
                gain: curvature * (mean - margin) / (1.0 + curvature * spread),
                curvature,
            };
            self.step(lanes, (z0, x), None, observe, scratch);
            pause()?;
        }
        // Rounding must not lift a variance over its prior, nor leave subnormal numbers to slow
        // every later round.
        self.head.intercept_variance = self.head.intercept_variance.min(prior.intercept_variance);
        for variance in flat_mut(self.diagonal) {
            *variance = variance.min(prior.variance);
        }
        for part in [&mut *self.weights, &mut *self.first, self.tiles.as_flattened_mut()] {
            for value in flat_mut(part) {
                *value = if value.abs() < 1e-150 { 0.0 } else { *value };
            }
        }
        Ok(())
    }
}

impl Factor<'_> {
    /// The largest Dⱼ among the features.
    pub(crate) fn largest_variance(&self, features: usize) -> f64 {
        flat(self.diagonal)[..features].iter().copied().fold(0.0, f64::max)
    }
}
