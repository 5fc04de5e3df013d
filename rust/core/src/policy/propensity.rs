//! The chance of each position for labels whose scores are independent normals:
//!
//! π(k, j) = ∫ fₖ(t) · P(exactly j other scores exceed t) dt
//!
//! The second factor is the coefficient of xʲ in ∏ (1 − pᵢ + pᵢx), with pᵢ = P(score i > t). The
//! integral runs down from the highest score, by Gauss–Legendre panels. A panel is narrow enough for
//! every score that it overlaps, and for the growth of the number of scores above t. A score with no
//! deviation is a point at which two panels meet.

use super::normal::Normal;
use crate::base::simd::{Level, dispatch};
use crate::base::{Result, Watch, filled, reserve, resize, vec_with_room};

const WHAT: &str = "propensities";
/// A value at each node of a panel.
type Nodes = [f64; 8];
const HALF_NODES: [f64; 4] = [
    0.183_434_642_495_649_8,
    0.525_532_409_916_329,
    0.796_666_477_413_626_7,
    0.960_289_856_497_536_3,
];
const HALF_WEIGHTS: [f64; 4] = [
    0.362_683_783_378_362,
    0.313_706_645_877_887_3,
    0.222_381_034_453_374_5,
    0.101_228_536_290_376_3,
];
/// The widest panel, in deviations of the narrowest score that it overlaps.
const PANEL: f64 = 3.6;
/// A score is taken to be within this many deviations of its mean, or more among many labels.
const REACH: f64 = 4.9;

/// The scores of `count` labels in one state.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score {
    pub mean: f64,
    pub deviation: f64,
    pub count: usize,
    /// Of equal scores, the least goes first.
    pub turn: u64,
    /// Whether its chances are asked for.
    pub is_wanted: bool,
}

impl Score {
    /// Whether all that a draw could add is lost to rounding.
    pub fn is_point(&self) -> bool {
        self.deviation <= 1e-13 * self.mean.abs() + 1e-300
    }
}

/// Equal scores, together.
#[derive(Clone, Copy)]
struct Class {
    top: f64,
    mean: f64,
    /// 1 / deviation.
    sharpness: f64,
    count: usize,
    /// Its row in the result, if it is wanted.
    row: Option<usize>,
}

/// For each score that is wanted, in order, the chances of the first so many positions.
pub(crate) fn position_chances(
    scores: &[Score],
    positions: usize,
    level: Level,
    watch: &mut Watch,
) -> Result<Vec<f64>> {
    let labels: usize = scores.iter().map(|score| score.count).sum();
    let reach = (2.0 * (labels.max(1) as f64).ln() + 16.0).sqrt().max(REACH);
    let (mut classes, mut points) = (vec_with_room(scores.len(), WHAT)?, Vec::new());
    let mut rows = 0..;
    for score in scores {
        let (Score { mean, deviation, count, .. }, row) =
            (*score, score.is_wanted.then(|| rows.next()).flatten());
        if score.is_point() {
            reserve(&mut points, 1, WHAT)?;
            points.push((mean, score.turn, row));
        } else {
            classes.push(Class {
                top: mean + reach * deviation,
                mean,
                sharpness: deviation.recip(),
                count,
                row,
            });
        }
    }
    let (wanted, mut copies) = (rows.start, vec_with_room(rows.start, WHAT)?);
    points.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    classes
        .sort_unstable_by(|a, b| b.top.total_cmp(&a.top).then_with(|| b.mean.total_cmp(&a.mean)));
    classes.dedup_by(|later, first| {
        let same = later.mean == first.mean && later.sharpness == first.sharpness;
        if same {
            copies.extend(first.row.zip(later.row));
            (first.count, first.row) = (first.count + later.count, first.row.or(later.row));
        }
        same
    });
    let chances = filled(0.0, wanted.saturating_mul(positions), WHAT)?;
    let (open, tails, factors) = (
        vec_with_room(classes.len(), WHAT)?,
        vec_with_room(wanted, WHAT)?,
        vec_with_room(wanted, WHAT)?,
    );
    let mut sweep = Sweep {
        level,
        normal: Normal::get(),
        positions,
        above: 0,
        open,
        products: Vec::new(),
        tails,
        factors,
        chances,
    };
    sweep.run(&classes, &points, watch)?;
    for (from, to) in copies {
        sweep.chances.copy_within(from * positions..(from + 1) * positions, to * positions);
    }
    Ok(sweep.chances)
}

struct Sweep {
    level: Level,
    normal: &'static Normal,
    positions: usize,
    /// The number of scores that are certainly above t, and the classes that may be.
    above: usize,
    open: Vec<Class>,
    /// The coefficients of a product, and of one for each halving of the wanted classes.
    products: Vec<Nodes>,
    /// For each wanted class that is open: p; and its row, and fₖ times the nodes' weights.
    tails: Vec<Nodes>,
    factors: Vec<(usize, Nodes)>,
    chances: Vec<f64>,
}

impl Sweep {
    /// Both lists descend.
    fn run(
        &mut self,
        mut classes: &[Class],
        mut points: &[(f64, u64, Option<usize>)],
        watch: &mut Watch,
    ) -> Result<()> {
        let (mut t, mut step) = (f64::INFINITY, f64::INFINITY);
        loop {
            let above = &mut self.above;
            self.open.retain(|class| {
                let is_passed = (class.mean - t) * class.sharpness >= REACH;
                *above += if is_passed { class.count } else { 0 };
                !is_passed
            });
            let point = points.first().map_or(f64::NEG_INFINITY, |point| point.0);
            if self.open.is_empty() {
                (t, step) = (
                    t.min(classes.first().map_or(point, |class| class.top.max(point))),
                    f64::INFINITY,
                );
            }
            let (mean, variance) = self.count_above(self.open.iter(), t);
            // Chernoff's bound on the chance that a position is still free.
            let free = self.positions.saturating_sub(self.above) as f64;
            if free == 0.0
                || !t.is_finite()
                || (mean > free && free * (1.0 + (mean / free).ln()) - mean < -14.0)
            {
                return Ok(());
            }
            watch.spend(20 * (self.open.len() + 1) * (4 + self.positions))?;
            if point >= t {
                self.add_point(t, points[0].2)?;
                points = &points[1..];
                continue;
            }
            let sharpest = self.open.iter().fold(0.0, |most, class| class.sharpness.max(most));
            let mut bottom = point.max(t - step.min(PANEL / sharpest));
            for class in classes {
                if class.top <= bottom {
                    break;
                }
                bottom = bottom.max(class.top.min(t - PANEL / class.sharpness));
            }
            let opening = |bottom: f64| classes.partition_point(|class| class.top > bottom);
            let grows = |bottom| {
                self.count_above(self.open.iter().chain(&classes[..opening(bottom)]), bottom).0
                    - mean
            };
            step = f64::INFINITY;
            while grows(bottom) > 0.95 + 4.0 * variance.sqrt() && bottom.midpoint(t) < t {
                (step, bottom) = (t - bottom, bottom.midpoint(t));
            }
            let (opened, rest) = classes.split_at(opening(bottom));
            self.open.extend(opened);
            self.add_panel(bottom, t)?;
            (classes, t) = (rest, bottom.min(t.next_down()));
        }
    }

    /// The mean and the variance of the number of these scores that are above t.
    fn count_above<'a>(&self, classes: impl Iterator<Item = &'a Class>, t: f64) -> (f64, f64) {
        classes.fold((0.0, 0.0), |(mean, variance), class| {
            let [p] = self.normal.tail([(t - class.mean) * class.sharpness]);
            (mean + class.count as f64 * p, variance + class.count as f64 * p * (1.0 - p))
        })
    }

    fn add_point(&mut self, t: f64, row: Option<usize>) -> Result<()> {
        if let Some(row) = row {
            let terms = self.multiply([t; 8], None)?;
            let chances = &mut self.chances[row * self.positions + self.above..][..terms];
            for (chance, coefficient) in chances.iter_mut().zip(&self.products) {
                *chance = coefficient[0];
            }
        }
        self.above += 1;
        Ok(())
    }

    fn add_panel(&mut self, bottom: f64, top: f64) -> Result<()> {
        if self.open.iter().all(|class| class.row.is_none()) {
            return Ok(());
        }
        let (middle, half) = (bottom.midpoint(top), (top - bottom) / 2.0);
        let nodes = std::array::from_fn(|i| middle + half * HALF_NODES[i / 2] * [1.0, -1.0][i % 2]);
        let terms =
            self.multiply(nodes, Some(std::array::from_fn(|i| half * HALF_WEIGHTS[i / 2])))?;
        let Self { level, positions, above, products, tails, factors, chances, .. } = self;
        leave_each_out(*level, products, terms, 0, tails, &mut |i, product| {
            let (row, factor) = &factors[i];
            for (chance, coefficient) in
                chances[row * *positions + *above..].iter_mut().zip(product)
            {
                *chance += coefficient.iter().zip(factor).map(|(a, b)| a * b).sum::<f64>();
            }
        });
        Ok(())
    }

    /// Takes the product over the open classes, and says how many of its terms matter. Given the
    /// nodes' weights, it sets one label of each wanted class aside.
    fn multiply(&mut self, nodes: Nodes, weights: Option<Nodes>) -> Result<usize> {
        let terms = self.positions - self.above;
        let depth = 2 + self.open.len().max(1).ilog2() as usize;
        resize(&mut self.products, terms * depth, [0.0; 8], WHAT)?;
        let Self { normal, open, tails, factors, .. } = self;
        let (product, spare) = self.products.split_at_mut(terms);
        product.fill([0.0; 8]);
        product[0] = [1.0; 8];
        tails.clear();
        factors.clear();
        dispatch!(self.level, |_| {
            for class in &*open {
                let mut z = nodes;
                for z in &mut z {
                    *z = (*z - class.mean) * class.sharpness;
                }
                let (p, mut count) = (normal.tail(z), class.count);
                if let Some((row, weights)) = class.row.zip(weights) {
                    let density = normal.density(z);
                    factors.push((
                        row,
                        std::array::from_fn(|i| density[i] * class.sharpness * weights[i]),
                    ));
                    tails.push(p);
                    count -= 1;
                }
                if count <= 8 + terms {
                    for _ in 0..count {
                        include(product, &p);
                    }
                } else {
                    include_many(product, &p, count, &mut spare[..terms]);
                }
            }
        });
        Ok(terms)
    }
}

/// Multiplies by 1 − p + px.
#[inline(always)]
fn include(product: &mut [Nodes], p: &Nodes) {
    let mut lower = [0.0; 8];
    for coefficient in product {
        let own = *coefficient;
        for i in 0..8 {
            coefficient[i] = own[i] + p[i] * (lower[i] - own[i]);
        }
        lower = own;
    }
}

/// Multiplies by its `count`-th power, which has more terms than the product.
fn include_many(product: &mut [Nodes], p: &Nodes, count: usize, binomial: &mut [Nodes]) {
    for (i, p) in p.iter().enumerate() {
        let p = p.clamp(1e-300, 1.0 - 1e-15);
        let (mut log, odds) = (count as f64 * (-p).ln_1p(), p / (1.0 - p));
        for (j, term) in binomial.iter_mut().enumerate() {
            term[i] = log.exp();
            log += (odds * (count - j) as f64 / (j + 1) as f64).ln();
        }
    }
    for j in (0..product.len()).rev() {
        product[j] =
            std::array::from_fn(|i| (0..=j).map(|k| product[k][i] * binomial[j - k][i]).sum());
    }
}

/// Visits each of `tails`, numbered from `first`, with the first product times all the others. By
/// halves, this takes n·log n multiplications and no division.
fn leave_each_out(
    level: Level,
    products: &mut [Nodes],
    terms: usize,
    first: usize,
    tails: &[Nodes],
    visit: &mut impl FnMut(usize, &[Nodes]),
) {
    let (product, rest) = products.split_at_mut(terms);
    if tails.len() == 1 {
        return visit(first, product);
    }
    let (left, right) = tails.split_at(tails.len() / 2);
    for (first, own, others) in [(first, left, right), (first + left.len(), right, left)] {
        rest[..terms].copy_from_slice(product);
        dispatch!(level, |_| {
            for p in others {
                include(&mut rest[..terms], p);
            }
        });
        leave_each_out(level, rest, terms, first, own, visit);
    }
}
