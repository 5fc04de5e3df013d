//! A whole ledger and a naive one, given the same events in the order that the bindings keep.

use proptest::prelude::*;
use serde_json::Value;

use super::naive::Naive;
use crate::base::{Error, Id, Result, Watch};
use crate::learner::Learner;
use crate::ledger::recent::{MOST_DECISIONS, MOST_ITEMS};
use crate::ledger::{Choice, Ledger, Log, NewDecision, Settings, Settler};
use crate::tests::support::{self, Kind, Random, bytes, config, kinds, randoms};

#[derive(Default)]
struct Disk {
    lines: Vec<u8>,
    full: bool,
}

impl Log for Disk {
    fn append(&mut self, lines: &[u8]) -> Result<()> {
        if self.full {
            return Err(Error::File("the disk is full".into()));
        }
        self.lines.extend(lines);
        Ok(())
    }

    fn take_back(&mut self, length: usize) {
        self.lines.truncate(self.lines.len() - length);
    }
}

struct Trial {
    ledger: Ledger,
    learner: Learner,
    disk: Disk,
    naive: Naive,
    /// Learns what the naive ledger settles, and has the times and ids of that.
    twin: Learner,
    settled: Vec<(f64, Id)>,
    /// The rewards of each decision that the metrics have seen.
    rewards: Vec<Vec<f64>>,
    random: Random,
    clock: f64,
    ids: usize,
}

impl Trial {
    fn new(kind: Kind, settings: Settings, ids: usize, random: Random) -> Self {
        let (ledger, naive) = (Ledger::new(settings).unwrap(), Naive::new(settings));
        let (learner, twin, disk) = (kind.learner(), kind.learner(), Disk::default());
        Self {
            ledger,
            learner,
            disk,
            naive,
            twin,
            settled: Vec::new(),
            rewards: Vec::new(),
            random,
            clock: 0.0,
            ids,
        }
    }

    /// Whole seconds, so that times tie and fall on the ends of windows. Some are out of order.
    fn time(&mut self) -> f64 {
        self.clock += [0.0, 0.0, 1.0][self.random.below(3)];
        self.clock += if self.random.below(60) == 0 { 25.0 } else { 0.0 };
        self.clock - if self.random.below(4) == 0 { self.random.below(12) as f64 } else { 0.0 }
    }

    fn id(&mut self, count: usize) -> Id {
        Id::Int(self.random.below(count) as i64)
    }

    fn click(&mut self) {
        let (id, label, time) = (self.id(self.ids), self.id(4), self.time());
        let counted = self.naive.click(&id, &label, time);
        assert_eq!(self.ledger.click(id, label, 1.0, time), Ok(counted));
    }

    /// A select or a record, which settles nothing if another caller is at it.
    fn request(&mut self, busy: bool) {
        let (id, time) = (self.id(self.ids), self.time());
        let refused = if self.random.below(2) == 0 {
            [self.ledger.check_id(&id, time).is_err(), self.naive.is_open(&id, time)]
        } else {
            [self.ledger.is_repeat(&id, time), self.naive.is_repeat(&id, time)]
        };
        assert_eq!(refused[0], refused[1]);
        let due = self.ledger.is_due(time);
        assert_eq!(due, self.naive.due(true, time) > 0);
        if refused[0] {
            return;
        }
        let settles = due && !busy;
        let settled = settles && self.settle(Settler::Request, time, false);
        if settles && !settled {
            self.ledger.drop_excess();
            self.naive.drop_excess();
        }
        let mut round = self.random.round(&self.twin);
        round.rewards.fill(0.0);
        let choice = Choice { exclude: Some(vec![Id::Str("seen".into())]), ..Choice::default() };
        let new = NewDecision {
            row: round.row.clone(),
            shown: round.shown.clone(),
            pairs: None,
            choice,
            labels: 4,
        };
        self.naive.add(&id, time, round, settled);
        self.ledger.add(id, time, new, settled).unwrap();
    }

    /// Says whether the disk had room. `interleaved` lets other calls in while decisions are closed.
    fn settle(&mut self, settler: Settler, now: f64, interleaved: bool) -> bool {
        let request = settler == Settler::Request;
        let due = self.ledger.close(settler, now, &self.learner);
        self.naive.close(self.naive.due(request, now));
        for _ in 0..if interleaved { self.random.below(12) } else { 0 } {
            if self.random.below(3) == 0 { self.request(true) } else { self.click() }
        }
        let Ok(mut learned) = due.learn(&mut self.learner, &mut self.disk, &mut Watch::none())
        else {
            self.ledger.reopen();
            self.naive.reopen();
            return false;
        };
        while self.ledger.retire(&mut learned).is_some() {}
        let retired = self.naive.retire(request, now);
        assert_eq!((learned.count, learned.stopped), (retired.len(), None));
        for decision in retired {
            support::update(&mut self.twin, &decision.round);
            self.rewards.push(decision.round.rewards);
            self.settled.push((decision.time, decision.id));
        }
        true
    }

    fn saved(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut sink = |piece: &[u8]| {
            bytes.extend(piece);
            Ok(())
        };
        self.ledger.saved().write(&self.learner, "null", &mut sink).unwrap();
        bytes
    }

    fn step(&mut self) {
        match self.random.below(40) {
            0 => {
                let saved = self.saved();
                self.ledger = Ledger::from_bytes(&saved, &mut Watch::none()).unwrap().0;
                assert!(self.saved() == saved);
                if saved[8] == 1 {
                    self.rewards.clear();
                }
            }
            1 | 2 => self.disk.full = self.random.below(3) == 0,
            3..6 => {
                let now = self.time();
                self.settle(Settler::Timer, now, true);
            }
            6..22 => self.request(false),
            _ => self.click(),
        }
        for (name, count) in self.ledger.stats() {
            assert_eq!(count as usize, self.naive.stat(name), "{name}");
        }
        let most = MOST_DECISIONS.min(self.ledger.settings().capacity);
        let mut recent = &self.rewards[self.rewards.len().saturating_sub(most)..];
        while recent.len() > 1 && recent.len() + recent.concat().len() > MOST_ITEMS {
            recent = &recent[1..];
        }
        let (metrics, all) = (self.ledger.recent().metrics().unwrap(), recent.concat());
        let expected = (recent.len(), all.len(), all.iter().sum());
        assert_eq!((metrics.decisions, metrics.shows, metrics.clicks), expected);
    }

    fn logged(&self) -> Vec<(f64, Id)> {
        let lines = serde_json::Deserializer::from_slice(&self.disk.lines).into_iter::<Value>();
        let read = |line: Value| Some((line["time"].as_f64()?, Id::Int(line["id"].as_i64()?)));
        lines.map(|line| read(line.unwrap()).unwrap()).collect()
    }
}

fn settings() -> impl Strategy<Value = Settings> {
    (1..15, 1..20usize, prop::option::of(0..3usize)).prop_map(|(window, capacity, settle_limit)| {
        Settings { window: f64::from(window), capacity, settle_limit }
    })
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn a_ledger_counts_logs_and_learns_what_plain_lists_would(
        kind in kinds(4..5, 0..3), settings in settings(), ids in 1..40usize,
        steps in 1..300, random in randoms(),
    ) {
        let mut trial = Trial::new(kind, settings, ids, random);
        for _ in 0..steps {
            trial.step();
        }
        trial.disk.full = false;
        trial.settle(Settler::Timer, f64::INFINITY, false);
        prop_assert_eq!(&trial.logged(), &trial.settled);
        prop_assert!(bytes(&trial.learner) == bytes(&trial.twin));
    }

    #[test]
    fn a_damaged_ledger_is_refused_or_can_be_saved_again(
        kind in kinds(4..5, 0..3), settings in settings(), steps in 1..40, random in randoms(),
    ) {
        let mut trial = Trial::new(kind, settings, 10, random);
        for _ in 0..steps {
            trial.step();
        }
        let whole = trial.saved();
        let load = |bytes: &[u8]| Ledger::from_bytes(bytes, &mut Watch::none());
        for _ in 0..20 {
            let mut damaged = whole.clone();
            damaged[trial.random.below(whole.len())] ^= 1 << trial.random.below(8);
            prop_assert!(matches!(load(&damaged), Err(Error::File(_))));
            support::mend_checksum(&mut damaged);
            match load(&damaged) {
                Ok((ledger, learner, _)) => {
                    (trial.ledger, trial.learner) = (ledger, learner);
                    prop_assert!(load(&trial.saved()).is_ok());
                }
                Err(error) => prop_assert!(matches!(error, Error::File(_)), "{error:?}"),
            }
        }
    }
}
