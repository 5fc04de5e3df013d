//! Gives a column a scaling after the warm-up, once a [`Monitor`] finds that it needs one.

use std::sync::Arc;

use super::Learner;
use super::history::WARMUP_ROUNDS;
use crate::base::hash::mix;
use crate::input::Row;
use crate::model::Round;
use crate::scaling::Scaler;
use crate::scaling::absent::{self, Fit};
use crate::scaling::monitor::{Monitor, PERIOD, Rescaling};

/// One for the requests' rows, and one for pair features.
pub(crate) type Monitors = [Monitor; 2];

/// What a review found, for each of the two.
pub(super) type Findings = [Vec<Rescaling>; 2];

/// A column that has been given a new scaling for the first time.
#[derive(Debug, Clone, Copy)]
pub struct Rescaled {
    pub column: u32,
    pub is_pair_feature: bool,
}

/// What the readers of rows must hear of after a write.
pub struct ScalingNews {
    pub rescaled: Vec<Rescaled>,
    pub fits: Option<[Fit; 2]>,
}

impl Learner {
    /// The columns that were rescaled since this was last called, of which the user should be told.
    #[inline]
    pub fn take_rescaled(&mut self) -> ScalingNews {
        ScalingNews { rescaled: std::mem::take(&mut self.rescaled), fits: self.fits() }
    }

    /// Under `Missing::Mean`, the scalings of rows and of pair rows, once they rest on enough rows.
    #[inline]
    pub fn fits(&self) -> Option<[Fit; 2]> {
        (self.allows_missing() && (self.rounds >= absent::ENOUGH || !self.is_warming_up()))
            .then(|| [Fit(self.scaler.clone()), Fit(self.pair_scaler.clone())])
    }

    /// Whether any of the next so many rounds is likely to rescale a column.
    pub(super) fn rescales_within(&self, rounds: usize) -> bool {
        (PERIOD - self.rounds % PERIOD) as usize <= rounds
            && self.monitors.iter().any(|monitor| monitor.may_judge_within(rounds))
    }

    /// Whether the round with this number concerns the monitors. They start after the warm-up's
    /// rounds even if `calibrate` cut it short, so that it does not matter when that was called.
    #[inline]
    pub(super) fn monitors(&self, number: u64) -> bool {
        self.options.rescale
            && number >= WARMUP_ROUNDS as u64
            && (Monitor::looks_at(number) || (number + 1).is_multiple_of(PERIOD))
    }

    /// Shows the monitors such a round. `pairs` are its pair rows before scaling.
    pub(super) fn monitor(
        &self,
        monitors: &mut Monitors,
        number: u64,
        (row, pairs): (&Row, &[Row]),
        round: &Round,
    ) -> Findings {
        let fitted = [self.scaler.fitted(), self.pair_scaler.fitted()];
        if Monitor::looks_at(number) {
            fitted[0]
                .into_iter()
                .for_each(|fitted| monitors[0].observe(number, fitted, row, &round.row));
            if let Some(fitted) = fitted[1].filter(|_| !pairs.is_empty()) {
                let one = (mix(number) >> 8) as usize % pairs.len();
                monitors[1].observe(number, fitted, &pairs[one], &round.pairs[one]);
            }
        }
        let ends = (number + 1).is_multiple_of(PERIOD);
        [0, 1].map(|i| {
            fitted[i].filter(|_| ends).map_or_else(Vec::new, |fitted| monitors[i].review(fitted))
        })
    }

    /// What was learned of a column under its old scaling is dropped. With no memory for that, the
    /// column stays as it is until it is found again.
    #[cold]
    pub(super) fn rescale(&mut self, [of_rows, of_pairs]: Findings) {
        let features: Vec<_> = of_rows.iter().map(|found| (found.column, found.usual)).collect();
        if !features.is_empty() && self.model.store.forget(&features).is_err() {
            return;
        }
        if let Some(shared) = &mut self.model.shared {
            for found in &of_rows {
                shared.forget(found.column, found.usual);
            }
            for found in &of_pairs {
                shared.forget_pair(found.column, found.usual);
            }
        }
        for (scaler, all, is_pair_feature) in
            [(&mut self.scaler, of_rows, false), (&mut self.pair_scaler, of_pairs, true)]
        {
            for Rescaling { column, mean_and_deviation, optional, is_first, .. } in all {
                if let Scaler::Fitted(fitted) = Arc::make_mut(scaler) {
                    fitted.set_column(column, mean_and_deviation, optional);
                }
                self.rescaled.extend(is_first.then_some(Rescaled { column, is_pair_feature }));
            }
        }
    }
}
