//! A slate that was shown, and its clicks so far.

use super::counts::Event;
use crate::Id;
use crate::input::Row;
use crate::learner::Request;
use crate::options::Explore;

/// How a slate was chosen, as far as that is known. Only the log uses it.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    pub size: Option<usize>,
    pub eligible: Option<Vec<Id>>,
    pub exclude: Option<Vec<Id>>,
    pub explore: Option<Explore>,
    pub seed: Option<u64>,
    /// The rounds of the model that chose.
    pub rounds: Option<u64>,
}

impl Choice {
    pub(super) fn of(request: &Request, rounds: u64) -> Self {
        Self {
            size: request.size,
            eligible: request.eligible.map(<[Id]>::to_vec),
            exclude: request.exclude.map(<[Id]>::to_vec),
            explore: Some(request.explore),
            seed: (request.explore == Explore::Sample).then_some(request.seed),
            rounds: Some(rounds),
        }
    }
}

pub struct Decision {
    pub(super) row: Row,
    pub(super) shown: Vec<Id>,
    /// 0 or 1 for each shown label.
    pub(super) rewards: Vec<f64>,
    pub(super) choice: Choice,
}

impl Decision {
    pub fn new(row: Row, shown: Vec<Id>, choice: Choice) -> Self {
        Self { row, rewards: vec![0.0; shown.len()], shown, choice }
    }

    /// Takes a click that came at `time`, the window being open until `closes`.
    pub(super) fn click(&mut self, label: &Id, time: f64, closes: f64) -> Event {
        match self.shown.iter().position(|shown| shown == label) {
            _ if time >= closes => Event::LateClick,
            None => Event::UnshownClick,
            Some(j) if self.rewards[j] == 1.0 => Event::RepeatedClick,
            Some(j) => {
                self.rewards[j] = 1.0;
                Event::Click
            }
        }
    }

    /// In display order.
    pub(super) fn clicked(&self) -> impl Iterator<Item = &Id> {
        self.shown.iter().zip(&self.rewards).filter(|(_, y)| **y == 1.0).map(|(id, _)| id)
    }
}
