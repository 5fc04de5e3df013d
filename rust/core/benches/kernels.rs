//! The three kernels, each through the smallest public call that runs it, at every SIMD level.

use divan::Bencher;
use divan::counter::ItemsCount;
use shortlist_core::base::simd::Level;
use shortlist_core::input::{Features, Row};
use shortlist_core::learner::options::{Covariance, Options, Scaling};
use shortlist_core::learner::{Among, Outcome, Quantity};
use shortlist_core::policy::Request;
use shortlist_core::slate::Length;
use shortlist_core::{Id, Learner, Watch};

fn main() {
    divan::main();
}

/// A row of about unit length that differs with `seed`.
fn row(features: usize, seed: usize) -> Row {
    let value =
        |j: usize| ((1 + seed * features + j).pow(2) as f64).sin() / (features as f64).sqrt();
    Row::dense((0..features).map(value).collect())
}

fn update(learner: &mut Learner, row: &Row, label: usize, reward: f64) {
    let shown = [Id::Int(label as i64)];
    learner
        .update(row, shown[..].into(), Outcome::Rewards([reward][..].into()), &mut Watch::none())
        .unwrap();
}

/// A learner each of whose labels has been shown a few times.
fn trained(labels: usize, features: usize, level: Level) -> Learner {
    let options = Options {
        covariance: Covariance::Full,
        scaling: Scaling::None,
        rescale: false,
        ..Options::new(Length::Fixed(1))
    };
    let ids: Vec<_> = (0..labels as i64).map(Id::Int).collect();
    let mut learner =
        Learner::new(ids, Features::Count(features), options, &mut Watch::none()).unwrap();
    learner.set_level(level);
    for i in 0..4 * labels {
        update(&mut learner, &row(features, i), i % labels, f64::from(i % 7 == 0));
    }
    learner
}

/// Sixteen exact widths.
#[divan::bench(consts = [16, 32, 64, 104], args = Level::available())]
fn widths<const D: usize>(bencher: Bencher, level: Level) {
    let (learner, row) = (trained(16, D, level), row(D, 0));
    bencher.bench_local(|| {
        learner.values_for_row(&row, Among::default(), Quantity::Width, &mut Watch::none())
    });
}

/// One label's step.
#[divan::bench(consts = [16, 32, 64, 104], args = Level::available())]
fn step<const D: usize>(bencher: Bencher, level: Level) {
    let (mut learner, row) = (trained(1, D, level), row(D, 0));
    bencher.bench_local(|| update(&mut learner, &row, 0, 0.5));
}

/// The bounds of a thousand labels, and the one or two widths that they let through.
#[divan::bench(consts = [16, 32, 64, 104], args = Level::available())]
fn bounds<const D: usize>(bencher: Bencher, level: Level) {
    let (learner, row) = (trained(1000, D, level), row(D, 0));
    let bencher = bencher.counter(ItemsCount::new(1000_usize));
    bencher.bench_local(|| learner.select(&row, &Request::default()));
}
