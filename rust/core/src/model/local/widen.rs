//! A store with more features, in which each label has what it had and the prior for the rest.

use super::{Full, Local};
use crate::base::simd::{flat, flat_mut};
use crate::base::{Result, Watch};
use crate::model::point::Shape;
use crate::model::shown::ShownLabels;

impl Local {
    pub(super) fn widen(
        &mut self,
        features: usize,
        shown: &ShownLabels,
        watch: &mut Watch,
    ) -> Result<()> {
        match self {
            Self::Diagonal(store) => store.shape.features = features,
            Self::Full(store) if store.shape.features < features => {
                *store = widened(store, features, shown, watch)?;
            }
            Self::Full(_) => {}
        }
        Ok(())
    }
}

/// A weight that is independent of the others adds a row and a column of the identity to L.
fn widened(old: &Full, features: usize, shown: &ShownLabels, watch: &mut Watch) -> Result<Full> {
    let (d, mut new) = (old.shape.features, Full::new(Shape { features, ..old.shape }));
    new.add(shown.len(), watch)?;
    for (index, label) in shown.labels().iter().enumerate() {
        let from = old.factor(index);
        new.restore(index, label.shows, |to| {
            to.head.intercept = from.head.intercept;
            to.head.intercept_variance = from.head.intercept_variance;
            flat_mut(to.weights)[..d].copy_from_slice(&flat(from.weights)[..d]);
            flat_mut(to.first)[..d].copy_from_slice(&flat(from.first)[..d]);
            flat_mut(to.diagonal)[..d].copy_from_slice(&flat(from.diagonal)[..d]);
            for j in 0..d {
                (j + 1..d).for_each(|i| *to.entry_mut(i, j) = from.entry(i, j));
            }
            Ok(())
        })?;
        watch.spend(10 * new.shape.label_work(0))?;
    }
    Ok(new)
}
