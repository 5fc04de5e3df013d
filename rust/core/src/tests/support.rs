//! What the properties share: seeded numbers, and the one place that builds and calls a learner.

use crate::rule::{GivenRule, Rule};
use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::select as one_of;
use proptest::test_runner::RngSeed;

use crate::base::hash::mix;
use crate::base::simd::Level;
use crate::input::{Features, Matrix, Row};
use crate::learner::options::{Covariance, Options, Scaling};
use crate::learner::{Among, Batch, Inputs, Labels, Outcome, Outcomes, PerRow, Quantity};
use crate::policy::{Explore, Request};
use crate::slate::{Length, Pick, Ragged};
use crate::{Id, Learner, Result, Watch};

/// The same cases in every run, unless `PROPTEST_RNG_SEED` asks for others.
pub fn config(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { cases, failure_persistence: None, ..Default::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

pub fn levels() -> impl Strategy<Value = Level> {
    one_of(Level::available().collect::<Vec<_>>())
}

/// The bulk of a case's numbers, so that a failure prints one seed in their place.
#[derive(Debug, Clone)]
pub struct Random(u64);

pub fn randoms() -> impl Strategy<Value = Random> {
    any::<u64>().no_shrink().prop_map(Random)
}

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Values with a common part, as real features have, of which about a quarter are zero.
    pub fn values(&mut self, count: usize) -> Vec<f64> {
        let common = self.between(-1.0, 1.0);
        let value = |_| if self.below(4) == 0 { 0.0 } else { common + self.between(-0.5, 0.5) };
        (0..count).map(value).collect()
    }

    /// A dense row, or a sparse one with a few values.
    pub fn row(&mut self, learner: &Learner) -> Row {
        let values = self.values(learner.features().width());
        if self.below(3) > 0 {
            return Row::dense(values);
        }
        Row::sparse((0..).zip(values).filter(|_| self.below(4) == 0))
    }

    /// Up to `most` distinct labels, in any order.
    pub fn labels(&mut self, learner: &Learner, most: usize) -> Vec<Id> {
        let mut left: Vec<Id> = learner.labels().cloned().collect();
        let count = self.below(most.min(left.len()) + 1);
        (0..count).map(|_| left.swap_remove(self.below(left.len()))).collect()
    }

    /// With a row for each, if there are label features. Wide rows are sparse.
    pub fn described(&mut self, ids: Vec<Id>, inputs: &Inputs) -> Labels {
        let rows = inputs.label.as_ref().map(|features| {
            let (width, odds) = (features.width(), 1 + features.width() / 4);
            let mut row = |_| {
                let values = (0..).zip(self.values(width));
                Row::sparse(values.filter(|_| width < 10 || self.below(odds) == 0))
            };
            ids.iter().map(&mut row).collect()
        });
        Labels { ids, rows }
    }

    pub fn round(&mut self, learner: &Learner) -> Round {
        let (row, shown) = (self.row(learner), self.labels(learner, 8));
        let rewards = shown.iter().map(|_| [0.0, 0.0, 0.3, 1.0][self.below(4)]).collect();
        Round { row, shown, rewards }
    }
}

#[derive(Debug, Clone)]
pub struct Round {
    pub row: Row,
    pub shown: Vec<Id>,
    pub rewards: Vec<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Kind {
    pub labels: usize,
    pub features: usize,
    pub sharing: bool,
    /// With any, there is sharing.
    pub label_features: usize,
    pub diagonal: bool,
    pub warms_up: bool,
    pub level: Level,
}

pub fn kinds(labels: Range<usize>, features: Range<usize>) -> impl Strategy<Value = Kind> {
    let shared = one_of(vec![(false, 0), (false, 0), (true, 0), (true, 1), (true, 6), (true, 70)]);
    (labels, features, shared, any::<bool>(), prop::bool::weighted(0.25), levels()).prop_map(
        |(labels, features, (sharing, label_features), diagonal, warms_up, level)| Kind {
            labels,
            features,
            sharing,
            label_features,
            diagonal,
            warms_up,
            level,
        },
    )
}

impl Kind {
    /// Its labels are 0, 1, 2 and so on.
    pub fn learner(self) -> Learner {
        let given = GivenRule { sharing: Some(self.sharing), ..GivenRule::default() };
        let options = Options {
            covariance: if self.diagonal { Covariance::Diagonal } else { Covariance::Full },
            scaling: if self.warms_up { Scaling::Auto } else { Scaling::None },
            rescale: self.warms_up,
            rule: Rule::Default(given.choose(None, self.label_features > 0)),
            ..Options::new(Length::Fixed(3))
        };
        let label = (self.label_features > 0).then(|| Features::Count(self.label_features).into());
        let inputs = Inputs::new(Features::Count(self.features).into(), label, None);
        let labels = Random(0).described((0..self.labels as i64).map(Id::Int).collect(), &inputs);
        let mut learner = Learner::new(labels, inputs, options, &mut Watch::none()).unwrap();
        learner.set_level(self.level);
        learner
    }

    /// A learner that has been through some changes.
    pub fn after(self, changes: &[Change]) -> Learner {
        let mut learner = self.learner();
        for change in changes {
            change.apply(&mut learner);
        }
        learner
    }

    /// A copy that shares no memory with the learner.
    pub fn reloaded(self, learner: &Learner) -> Learner {
        let mut loaded = load(&bytes(learner)).unwrap();
        loaded.set_level(self.level);
        loaded
    }
}

/// Equal learners are changed alike.
#[derive(Debug, Clone)]
pub enum Change {
    Learn(usize, Random),
    Decay(f64),
    /// Often enough labels for the store to be compacted.
    Remove(Random),
    Add(Random),
    SetRows(Random),
}

pub fn changes(rounds: usize) -> impl Strategy<Value = Change> {
    prop_oneof![
        5 => (1..rounds, randoms()).prop_map(|(count, random)| Change::Learn(count, random)),
        1 => one_of(vec![0.0, 1e-9, 0.5, 0.9, 0.999]).prop_map(Change::Decay),
        2 => randoms().prop_map(Change::Remove),
        1 => randoms().prop_map(Change::Add),
        1 => randoms().prop_map(Change::SetRows),
    ]
}

impl Change {
    pub fn apply(&self, learner: &mut Learner) {
        match self.clone() {
            Self::Learn(count, mut random) => {
                for _ in 0..count {
                    let round = random.round(learner);
                    update(learner, &round);
                }
            }
            Self::Decay(keep) => learner.decay(keep, true, &mut Watch::none()).unwrap(),
            Self::Remove(mut random) => {
                let leaving = random.labels(learner, learner.labels().len().div_ceil(2));
                learner.remove_labels(&leaving).unwrap();
            }
            Self::Add(mut random) => {
                let ids = (0..40).filter(|_| random.below(3) == 0).map(Id::Int);
                let new: Vec<_> = ids.filter(|id| learner.position(id).is_none()).collect();
                learner.add_labels(random.described(new, learner.inputs())).unwrap();
            }
            Self::SetRows(mut random) => {
                let ids = random.labels(learner, 20);
                let labels = random.described(ids, learner.inputs());
                if labels.rows.is_some() {
                    learner.set_label_rows(labels).unwrap();
                }
            }
        }
    }
}

pub fn update(learner: &mut Learner, Round { row, shown, rewards }: &Round) {
    learner.update(row, shown[..].into(), Outcome::Rewards(rewards), &mut Watch::none()).unwrap();
}

pub fn update_many(learner: &mut Learner, rounds: &[Round]) -> Result<()> {
    let rows: Vec<Row> = rounds.iter().map(|round| round.row.clone()).collect();
    let (mut shown, mut rewards) = (Ragged::default(), Ragged::default());
    for round in rounds {
        shown.push(round.shown.iter().cloned())?;
        rewards.push(round.rewards.iter().copied())?;
    }
    let outcomes = Outcomes::Rewards(rewards);
    learner.update_many(&Matrix::Rows(&rows), &shown, None, &outcomes, &mut Watch::none())
}

/// With filters or without, and for any way of exploring.
pub fn request(learner: &Learner, random: &mut Random) -> Request {
    let mut request = Request { size: Some(random.below(12)), ..Request::default() };
    request.explore = [Explore::Optimistic, Explore::Sample, Explore::None][random.below(3)];
    request.seed = random.bits();
    request.eligible = (random.below(3) == 0).then(|| random.labels(learner, 1000));
    request.exclude = (random.below(3) == 0).then(|| random.labels(learner, 30));
    request
}

pub fn select(learner: &Learner, row: &Row, request: &Request) -> Vec<Pick> {
    learner.select(row, request).unwrap()
}

pub fn select_many(learner: &Learner, rows: &[Row], request: &Request) -> Vec<Vec<Pick>> {
    let batch = Batch {
        size: PerRow::All(request.size),
        eligible: PerRow::All(request.eligible.clone()),
        exclude: PerRow::All(request.exclude.clone()),
        pairs: None,
        explore: request.explore,
        epsilon: request.epsilon,
        seed: request.seed,
        rules: PerRow::All(request.rules.clone()),
        propensities: request.propensities,
        threads: Some(1),
    };
    let slates = learner.select_many(&Matrix::Rows(rows), &batch, &mut Watch::none()).unwrap();
    slates.lists().map(<[Pick]>::to_vec).collect()
}

pub fn values(learner: &Learner, row: &Row, quantity: Quantity) -> Vec<f64> {
    learner.values_for_row(row, Among::default(), quantity, &mut Watch::none()).unwrap()
}

pub fn bytes(learner: &Learner) -> Vec<u8> {
    learner.to_bytes().unwrap()
}

pub fn load(bytes: &[u8]) -> Result<Learner> {
    Learner::from_bytes(bytes, &mut Watch::none())
}

/// Puts right the checksum at a file's end, so that damage reaches the code behind it.
pub fn mend_checksum(bytes: &mut [u8]) {
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();
}
