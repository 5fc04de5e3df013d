//! Gives a column a scaling after the warm-up, once a [`Monitor`] finds that it needs one.

use std::borrow::Cow;
use std::sync::Arc;

use super::Learner;
use super::history::WARMUP_ROUNDS;
use crate::base::hash::mix;
use crate::base::{Result, Watch};
use crate::input::{Features, Row, Side};
use crate::model::{Refit, Round};
use crate::scaling::absent::{self, Fit};
use crate::scaling::monitor::{Findings, Monitor, PERIOD};
use crate::scaling::{Fitted, Scaled, Scaler};

/// The columns that one monitor watches: those that a kind of feature began with, or the numbers
/// that were added to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Part {
    First(Side),
    Added(Side),
}

pub(crate) const PARTS: [Part; 6] = {
    use {
        Part::{Added, First},
        Side::{Label, Pair, Row},
    };
    [First(Row), First(Label), First(Pair), Added(Row), Added(Label), Added(Pair)]
};

impl Part {
    pub fn side(self) -> Side {
        let (Self::First(side) | Self::Added(side)) = self;
        side
    }
}

/// In the order of [`PARTS`].
pub(crate) type Monitors = [Monitor; 6];

/// A column that has been given a new scaling for the first time.
#[derive(Debug, Clone, Copy)]
pub struct Rescaled {
    pub side: Side,
    pub column: u32,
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

    pub(crate) fn scaler_of(&self, side: Side) -> Option<&Scaler> {
        match side {
            Side::Row => Some(&self.scaler),
            Side::Label => self.model.rows.as_ref().map(|rows| &*rows.scaler),
            Side::Pair => self.inputs.pair.as_ref().map(|_| &*self.pair_scaler),
        }
    }

    /// The number of columns that a part's rows have, if it is monitored.
    #[inline]
    pub(crate) fn monitored_width(&self, part: Part) -> Option<usize> {
        let inputs = match part {
            Part::First(_) => self.inputs.first(),
            Part::Added(side) => self.scaler_of(side)?.extended().map(|_| &self.inputs)?,
        };
        inputs.of(part.side()).filter(|_| self.options.rescale).map(Features::width)
    }

    /// A part's scaling, once it has been fitted.
    #[inline]
    pub(crate) fn monitored_fit(&self, part: Part) -> Option<Cow<'_, Fitted>> {
        let scaler = self.scaler_of(part.side())?;
        match part {
            Part::First(_) => scaler.fitted().map(Cow::Borrowed),
            Part::Added(_) => scaler.extended().map(|extended| Cow::Owned(extended.frozen())),
        }
    }

    /// Shows the monitors such a round, and gives what they found, if anything. `pairs` are its pair
    /// rows before scaling.
    pub(super) fn monitor(
        &self,
        monitors: &mut Monitors,
        number: u64,
        (row, pairs): (&Row, &[Row]),
        round: &Round,
    ) -> Vec<(Part, Findings)> {
        let (mut all, draw) = (Vec::new(), (mix(number) >> 8) as usize);
        let parts = if self.inputs.additions.is_empty() { &PARTS[..3] } else { &PARTS };
        for (&part, monitor) in parts.iter().zip(monitors) {
            let Some(width) = self.monitored_width(part) else { continue };
            let Some(fitted) = self.monitored_fit(part) else { continue };
            // Another added number has been frozen.
            if monitor.tallies.len() != fitted.columns.len() {
                monitor.tallies.clear();
            }
            let mut found = Findings::default();
            // To mute a label feature would take a pass over the catalogue.
            let mutes = matches!(part, Part::First(Side::Row | Side::Pair));
            let mut observe = |row: &Row, scaled: &_| {
                found.mute = monitor.observe(number, &fitted, (&row.head(width), scaled), mutes);
            };
            match part.side() {
                _ if !Monitor::looks_at(number) => {}
                Side::Row => observe(row, &round.row),
                Side::Label => {
                    if let Some((row, scaled)) = self.drawn_label_row(draw) {
                        observe(row, &scaled);
                    }
                }
                Side::Pair => {
                    if let Some(one) = draw.checked_rem(pairs.len()) {
                        observe(&pairs[one], &round.pairs[one]);
                    }
                }
            }
            if (number + 1).is_multiple_of(PERIOD) {
                monitor.review(&fitted, &mut found);
            }
            all.extend((!found.is_empty()).then_some((part, found)));
        }
        all
    }

    /// Any label's row, unless the catalogue is still the one that the scaling was fitted to.
    fn drawn_label_row(&self, draw: usize) -> Option<(&Row, Scaled)> {
        let (rows, order) = (self.model.rows.as_ref()?, self.catalogue.order());
        let slot = order[draw.checked_rem(order.len()).filter(|_| !rows.is_fitted)?];
        let (row, mut scaled) = (rows.get(slot)?, Scaled::default());
        rows.scaler.apply(row, &mut scaled).ok().map(|()| (&**row, scaled))
    }

    /// With no memory for a change, its columns stay as they are until they are found again.
    #[cold]
    pub(super) fn rescale(&mut self, all: Vec<(Part, Findings)>) {
        for (part, found) in all {
            if self.rescale_part(part, &found).is_ok() {
                let (side, first) = (part.side(), found.rescalings.iter().filter(|it| it.is_first));
                self.rescaled.extend(first.map(|it| Rescaled { side, column: it.column }));
            }
        }
    }

    fn rescale_part(&mut self, part: Part, found: &Findings) -> Result<()> {
        let rescaled = |old: &Scaler| match part {
            Part::First(_) => Some(old.with_first(Scaler::Fitted(found.applied_to(old.fitted()?)))),
            Part::Added(_) => Some(Scaler::Extended(Box::new(old.extended()?.rescaled(found)))),
        };
        let Some(scaler) = self.scaler_of(part.side()).and_then(rescaled).map(Arc::new) else {
            return Ok(());
        };
        let refits: Vec<_> = found
            .rescalings
            .iter()
            .map(|it| Refit { feature: it.column, usual: it.usual })
            .collect();
        let (store, shared) = (&mut self.model.store, self.model.shared.iter_mut());
        match part.side() {
            Side::Row => {
                if !refits.is_empty() {
                    store.refit(&refits)?;
                }
                shared.for_each(|shared| refits.iter().for_each(|&it| shared.refit(it)));
                self.scaler = scaler;
            }
            Side::Label => {
                let Some(rows) = &mut self.model.rows else { return Ok(()) };
                let rescaled = rows.rescaled(scaler.clone(), &mut Watch::none())?;
                store.set_label_scaler(scaler)?;
                *rows = Arc::new(rescaled);
                shared.for_each(|shared| refits.iter().for_each(|&it| shared.refit_label(it)));
            }
            Side::Pair => {
                shared.for_each(|shared| refits.iter().for_each(|&it| shared.refit_pair(it)));
                self.pair_scaler = scaler;
            }
        }
        Ok(())
    }
}
