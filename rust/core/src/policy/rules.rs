//! Business rules, as a request gives them.

use std::sync::Arc;

use crate::base::Id;

#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// Labels that are fixed at positions, counted from 0.
    pub pins: Vec<(usize, Id)>,
    /// Labels are ranked by value × chance. One that has none counts 1.
    pub values: Option<Arc<ByLabel<f64>>>,
    /// Groups are numbered from 0. With them comes the most labels that a slate may have of one.
    pub groups: Option<(Arc<ByLabel<u32>>, usize)>,
}

#[derive(Debug)]
pub enum ByLabel<T> {
    Listed(Vec<(Id, T)>),
    /// The name of a label feature.
    Feature(String),
}

impl Rules {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pins.is_empty() && self.values.is_none() && self.groups.is_none()
    }

    /// Whether there are pins, values and groups.
    pub(crate) fn kinds(&self) -> [bool; 3] {
        [!self.pins.is_empty(), self.values.is_some(), self.groups.is_some()]
    }

    /// The ids that have to be looked up.
    pub(crate) fn listed(&self) -> usize {
        let (values, groups) = (self.values.as_deref(), self.groups.as_ref());
        self.pins.len() + values.map_or(0, ByLabel::listed) + groups.map_or(0, |it| it.0.listed())
    }
}

impl<T> ByLabel<T> {
    fn listed(&self) -> usize {
        if let Self::Listed(entries) = self { entries.len() } else { 0 }
    }
}
