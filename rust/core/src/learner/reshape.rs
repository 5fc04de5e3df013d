//! Changes to a running learner that lose nothing: more columns, and other options.

use std::sync::Arc;

use super::Learner;
use super::options::{MAX_FULL_FEATURES, Options, Scaling};
use super::rules::Gathered;
use crate::base::{Result, Watch, ensure};
use crate::input::{Addition, Row, Side};
use crate::model::SharedShape;
use crate::rule::Rule;
use crate::scaling::Scaler;
use crate::slate::Length;

impl Learner {
    /// The new columns start at the prior. A failure can leave it half done.
    pub fn add_columns(&mut self, addition: &Addition, watch: &mut Watch) -> Result<()> {
        let (of, inputs) = (addition.of, self.inputs.with(addition.clone())?);
        let [features, label_features, pair_features] = inputs.widths();
        ensure!(
            self.is_diagonal() || features <= MAX_FULL_FEATURES,
            "that makes {features} features, but this learner has a full covariance, whose limit is 4,096: add fewer, as with Text(256)"
        );
        ensure!(
            of == Side::Row || self.options.rule.default_rule().is_none_or(|rule| rule.sharing),
            "{} features need sharing, which this learner was built without and cannot gain",
            of.name()
        );
        inputs.check(&self.options)?;
        let (apart, grown) = (self.scales_added_apart(), inputs.of(of).unwrap_or(&inputs.row));
        let plain = Arc::new(if self.options.scaling == Scaling::None {
            Scaler::None
        } else {
            Scaler::Unit
        });
        let extend = |scaler: &mut Arc<Scaler>| {
            if apart {
                *scaler = Arc::new(scaler.with_added(&addition.added, grown));
            }
        };
        let mut label_scaler =
            self.model.rows.as_ref().map_or(plain.clone(), |rows| rows.scaler.clone());
        match of {
            Side::Row => extend(&mut self.scaler),
            Side::Label => extend(&mut label_scaler),
            Side::Pair => {
                if self.inputs.pair.is_none() {
                    self.pair_scaler = plain;
                    self.history.iter_mut().try_for_each(super::history::History::add_pairs)?;
                }
                extend(&mut self.pair_scaler);
            }
        }
        let labels = (label_features > 0).then_some((label_features, label_scaler));
        self.model.reshape(features, labels, self.catalogue.order(), watch)?;
        if let Some(shared) = &mut self.model.shared {
            *shared = shared.reshaped(
                SharedShape { features, label_features, pair_features, ..shared.shape },
                watch,
            )?;
        }
        (self.inputs, self.gathered) = (inputs, Gathered::default());
        Ok(())
    }

    /// If not, they are scaled with the rest of the row, as the paper's rule needs, or not at all.
    pub(crate) fn scales_added_apart(&self) -> bool {
        self.options.scaling != Scaling::None && self.options.rule.default_rule().is_some()
    }

    /// Whether only the diagonal is kept, for data that is or is not known to be dense. Added
    /// columns count only if they leave no choice.
    pub(crate) fn keeps_diagonal(&self, dense: bool) -> bool {
        self.options.is_diagonal(self.inputs.first().row.width(), dense)
            || self.inputs.row.width() > MAX_FULL_FEATURES
    }

    /// Whether a round has something to teach the scaling of added columns.
    #[inline]
    pub(super) fn observes(&self, row: &Row, pairs: &[Row]) -> bool {
        self.scaler.learns_from(row) || pairs.iter().any(|pair| self.pair_scaler.learns_from(pair))
    }

    #[cold]
    pub(super) fn observe(&mut self, row: &Row, pairs: &[Row]) {
        for (scaler, rows) in
            [(&mut self.scaler, std::slice::from_ref(row)), (&mut self.pair_scaler, pairs)]
        {
            if rows.iter().any(|row| scaler.learns_from(row)) {
                Arc::make_mut(scaler).observe(|visit| rows.iter().for_each(visit));
            }
        }
    }

    /// The same for label rows that are about to be set. A failure can leave it half done.
    pub(super) fn observe_label_rows<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a Arc<Row>> + Clone,
    ) -> Result<()> {
        let Some(kept) = self
            .model
            .rows
            .as_ref()
            .filter(|kept| rows.clone().any(|row| kept.scaler.learns_from(row)))
        else {
            return Ok(());
        };
        let (mut scaler, width) = (Scaler::clone(&kept.scaler), kept.width());
        if scaler.observe(|visit| rows.for_each(|row| visit(row))) {
            let labels = Some((width, Arc::new(scaler)));
            return self.model.reshape(self.inputs.row.width(), labels, &[], &mut Watch::none());
        }
        if let Some(kept) = self.model.rows_mut()? {
            kept.scaler = Arc::new(scaler);
        }
        Ok(())
    }

    /// Takes the options that need no relearning, and refuses a change to any other.
    pub fn set_options(&mut self, mut new: Options) -> Result<()> {
        let old = &*self.options;
        if new.covariance == self.chosen_options().covariance {
            new.covariance = old.covariance;
        }
        ensure!(
            matches!(new.length, Length::Fixed(_)) == matches!(old.length, Length::Fixed(_)),
            "a learner cannot change between size and miss_cost, since it learns differently under each: build a new one"
        );
        let of_rule = match (&old.rule, &new.rule) {
            (Rule::Default(old), Rule::Default(new)) => vec![
                ("prior_variance", old.prior_variance == new.prior_variance),
                ("base_rate", old.base_rate == new.base_rate),
                ("sharing", old.sharing == new.sharing),
            ],
            (Rule::Paper(old), Rule::Paper(new)) => vec![
                ("link", old.link == new.link),
                ("radius", old.radius == new.radius),
                ("curvature", old.curvature == new.curvature),
                ("project", old.project == new.project),
            ],
            _ => vec![("the rule", false)],
        };
        let of_fit = [
            ("covariance", old.covariance == new.covariance),
            ("scaling", old.scaling == new.scaling),
            ("rescale", old.rescale == new.rescale),
            ("missing", old.missing == new.missing),
        ];
        for (name, stays) in of_rule.into_iter().chain(of_fit) {
            ensure!(
                stays,
                "{name} cannot be changed, since what has been learned rests on it: build a new learner"
            );
        }
        self.inputs.check(&new)?;
        (self.model.rule, self.options) = (new.rule, Arc::new(new));
        Ok(())
    }
}
