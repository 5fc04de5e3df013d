//! Slates, what they cost, and the choice of their length.

mod length;
mod loss;

pub use length::{Costs, Length, MAX_TABULATED_SIZE, PositionCosts};

use std::sync::Arc;

use crate::base::{Id, choice};
use crate::input::Row;

/// One label of a slate, as it stood when it was chosen.
#[derive(Debug, Clone, PartialEq)]
pub struct Pick {
    pub id: Id,
    /// Its position in label order.
    pub position: u32,
    pub margin: f64,
    pub width: f64,
    /// What it was ranked by.
    pub score: f64,
    /// Its pair features, as they were given.
    pub pair: Option<Arc<Row>>,
    /// If propensities were asked for.
    pub chances: Option<Arc<Chances>>,
}

/// How likely a pick was.
#[derive(Debug, Clone, PartialEq)]
pub struct Chances {
    /// That the label came at this position.
    pub propensity: f64,
    /// That it was shown and looked at, at any position.
    pub exposure: f64,
    pub origin: Arc<Origin>,
}

/// What else a log needs of a request, for its propensities to be of use.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub explore: Explore,
    pub epsilon: f64,
    /// Whether it had pins, values and groups.
    pub rules: [bool; 3],
    /// With pair features: the eligible ids, and their rows.
    pub pairs: Option<(Vec<Id>, Vec<Row>)>,
}

choice!(Explore, "explore", Optimistic = "optimistic", Sample = "sample", None = "none");

/// Lists of varying length, stored end to end.
#[derive(Debug, Clone, PartialEq)]
pub struct Ragged<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Ragged<T> {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The items of all lists together.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn get(&self, i: usize) -> &[T] {
        &self.items[i.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[i]]
    }

    pub fn lists(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|i| self.get(i))
    }

    pub fn push(&mut self, list: impl ExactSizeIterator<Item = T>) -> crate::base::Result<()> {
        crate::base::reserve(&mut self.items, list.len(), "slates")?;
        crate::base::reserve(&mut self.ends, 1, "slates")?;
        self.items.extend(list);
        self.ends.push(self.items.len());
        Ok(())
    }

    pub(crate) fn append(&mut self, mut other: Self) -> crate::base::Result<()> {
        crate::base::reserve(&mut self.items, other.items.len(), "slates")?;
        crate::base::reserve(&mut self.ends, other.len(), "slates")?;
        self.ends.extend(other.ends.iter().map(|end| end + self.items.len()));
        self.items.append(&mut other.items);
        Ok(())
    }
}
