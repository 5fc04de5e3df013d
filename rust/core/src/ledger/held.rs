//! Clicks that wait for their decision.

use std::collections::HashSet;

use super::map::Map;
use super::timeline::{Snapshot, Timeline};
use crate::base::Id;

pub(super) struct Held {
    /// By the decision's id and the label.
    clicks: Timeline<(Id, Id), ()>,
    labels: Map<Id, HashSet<Id>>,
}

impl Held {
    pub fn new() -> Self {
        Self { clicks: Timeline::new(), labels: Map::new() }
    }

    pub fn len(&self) -> usize {
        self.clicks.len()
    }

    /// Holds a click, unless it is held already.
    pub fn insert(&mut self, time: f64, id: Id, label: Id) -> bool {
        let new = self.labels.get_or_insert_with(id.clone(), HashSet::new).insert(label.clone());
        if new {
            self.clicks.insert(time, (id, label), ());
        }
        new
    }

    /// Gives up a decision's clicks, each with its time, in no order.
    pub fn take(&mut self, id: &Id) -> Vec<(f64, Id)> {
        let labels = self.labels.remove_if(id, |_| true).into_iter().flatten();
        labels
            .filter_map(|label| {
                Some((self.clicks.remove(&(id.clone(), label.clone()))?.place.time, label))
            })
            .collect()
    }

    /// Drops the oldest click, if its time passes the test.
    pub fn drop_if(&mut self, test: impl FnOnce(f64) -> bool) -> bool {
        let Some((id, label)) = self.clicks.pop_if(test).map(|entry| entry.key) else {
            return false;
        };
        self.labels.remove_if(&id, |left| left.remove(&label) && left.is_empty());
        true
    }

    pub fn snapshot(&self) -> Snapshot<(Id, Id), ()> {
        self.clicks.snapshot()
    }
}
