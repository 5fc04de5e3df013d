//! Clicks that wait for their decision.

use std::collections::{HashMap, HashSet};

use super::timeline::Timeline;
use crate::Id;

pub(super) struct Held {
    /// By the decision's id and the label.
    clicks: Timeline<(Id, Id), ()>,
    labels: HashMap<Id, HashSet<Id>>,
}

impl Held {
    pub fn new() -> Self {
        Self { clicks: Timeline::new(), labels: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.clicks.len()
    }

    /// Holds a click, unless it is held already.
    pub fn insert(&mut self, time: f64, id: Id, label: Id) -> bool {
        let new = self.labels.entry(id.clone()).or_default().insert(label.clone());
        if new {
            self.clicks.insert(time, (id, label), ());
        }
        new
    }

    /// Gives up a decision's clicks, each with its time, in no order.
    pub fn take(&mut self, id: &Id) -> Vec<(f64, Id)> {
        let labels = self.labels.remove(id).into_iter().flatten();
        labels
            .filter_map(|label| Some((self.clicks.remove(&(id.clone(), label.clone()))?, label)))
            .collect()
    }

    /// Drops the oldest click, if its time passes the test.
    pub fn drop_if(&mut self, test: impl FnOnce(f64) -> bool) -> bool {
        let Some((_, (id, label), ())) = self.clicks.pop_if(test) else { return false };
        if self.labels.get_mut(&id).is_some_and(|left| left.remove(&label) && left.is_empty()) {
            self.labels.remove(&id);
        }
        true
    }

    /// Each click's time, decision and label, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (f64, &Id, &Id)> {
        self.clicks.iter().map(|(time, (id, label), ())| (time, id, label))
    }
}
