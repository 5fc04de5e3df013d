//! A slate that was shown, and its clicks so far.

use super::counts::Event;
use super::id_list::{IdList, Interner};
use crate::base::{Id, Result, filled};
use crate::input::Row;
use crate::learner::Shown;
use crate::policy::{Explore, Request};

/// How a slate was chosen, as far as that is known. Only the log uses it.
#[derive(Debug, Clone, Default)]
pub struct Choice<Ids = Vec<Id>> {
    pub size: Option<usize>,
    pub eligible: Option<Ids>,
    pub exclude: Option<Ids>,
    pub explore: Option<Explore>,
    pub seed: Option<u64>,
    /// The rounds of the model that chose.
    pub rounds: Option<u64>,
}

impl Choice {
    pub fn of(request: Request, rounds: u64) -> Self {
        let Request { size, eligible, exclude, explore, seed, .. } = request;
        let seed = (explore == Explore::Sample).then_some(seed);
        Self { size, eligible, exclude, explore: Some(explore), seed, rounds: Some(rounds) }
    }
}

/// A decision that is about to be kept.
pub struct NewDecision {
    pub row: Row,
    pub shown: Vec<Id>,
    /// With pair features, a row for each of those.
    pub pairs: Option<Vec<Row>>,
    pub choice: Choice,
    /// The size of the learner's catalogue.
    pub labels: usize,
}

#[derive(Clone)]
pub(super) struct Decision {
    pub row: Row,
    pub shown: Vec<Id>,
    pub pairs: Option<Vec<Row>>,
    /// 0 or 1 for each shown label.
    pub rewards: Vec<f64>,
    pub choice: Choice<IdList>,
}

impl Decision {
    pub fn new(new: NewDecision, interner: &mut Interner) -> Result<Self> {
        let Choice { size, eligible, exclude, explore, seed, rounds } = new.choice;
        let mut compact =
            |ids: Option<Vec<Id>>| ids.map(|ids| interner.list(&ids, new.labels)).transpose();
        let (eligible, exclude) = (compact(eligible)?, compact(exclude)?);
        let choice = Choice { size, eligible, exclude, explore, seed, rounds };
        let rewards = filled(0.0, new.shown.len(), "a decision")?;
        Ok(Self { row: new.row, shown: new.shown, pairs: new.pairs, rewards, choice })
    }

    pub fn shown(&self) -> Shown<'_> {
        Shown { ids: &self.shown, pairs: self.pairs.as_deref() }
    }

    /// The values and ids that its line in a log has.
    pub fn logged_items(&self) -> usize {
        let filters = [&self.choice.eligible, &self.choice.exclude];
        self.row.stored()
            + self.shown.len()
            + self.pairs.iter().flatten().map(Row::stored).sum::<usize>()
            + filters.into_iter().flatten().map(IdList::len).sum::<usize>()
    }

    /// Takes a click that came at `time`, the window being open until `closes`.
    pub fn click(&mut self, label: &Id, time: f64, closes: f64) -> Event {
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
    pub fn clicked(&self) -> impl Iterator<Item = &Id> {
        self.shown.iter().zip(&self.rewards).filter(|(_, y)| **y == 1.0).map(|(id, _)| id)
    }
}
