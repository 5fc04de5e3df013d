//! What a learner is told of requests, of labels, and of the two together.

use std::sync::Arc;

use super::Learner;
use super::options::{Missing, Options};
use crate::base::{Id, Result, ensure, vec_with_room};
use crate::input::{Addition, Features, MAX_SIDE_FEATURES, Row, Side};
use crate::scaling::Scaled;

#[derive(Debug, Clone, PartialEq)]
pub struct Inputs {
    pub row: Arc<Features>,
    pub label: Option<Arc<Features>>,
    pub pair: Option<Arc<Features>>,
    /// What has been added, in order, and what there was before.
    pub additions: Vec<Arc<Addition>>,
    first: Option<Arc<Inputs>>,
}

impl From<Features> for Inputs {
    fn from(row: Features) -> Self {
        Self::new(Arc::new(row), None, None)
    }
}

/// Ids, and with label features a row for each.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    pub ids: Vec<Id>,
    pub rows: Option<Vec<Row>>,
}

impl From<Vec<Id>> for Labels {
    fn from(ids: Vec<Id>) -> Self {
        Self { ids, rows: None }
    }
}

/// The labels that were shown, in display order, and with pair features a row for each.
#[derive(Debug, Clone, Copy)]
pub struct Shown<'a> {
    pub ids: &'a [Id],
    pub pairs: Option<&'a [Row]>,
}

impl<'a> From<&'a [Id]> for Shown<'a> {
    fn from(ids: &'a [Id]) -> Self {
        Self { ids, pairs: None }
    }
}

impl Inputs {
    pub fn new(
        row: Arc<Features>,
        label: Option<Arc<Features>>,
        pair: Option<Arc<Features>>,
    ) -> Self {
        Self { row, label, pair, additions: Vec::new(), first: None }
    }

    /// Those that the learner was built with.
    pub fn first(&self) -> &Self {
        self.first.as_deref().unwrap_or(self)
    }

    /// The columns of a row, of a label and of a pair.
    pub fn widths(&self) -> [usize; 3] {
        [Some(&self.row), self.label.as_ref(), self.pair.as_ref()]
            .map(|it| it.map_or(0, |it| it.width()))
    }

    pub fn of(&self, of: Side) -> Option<&Features> {
        match of {
            Side::Row => Some(&self.row),
            Side::Label => self.label.as_deref(),
            Side::Pair => self.pair.as_deref(),
        }
    }

    pub fn with(&self, addition: Addition) -> Result<Self> {
        ensure!(
            addition.added.width() > 0,
            "there is nothing to add: give at least one feature or category"
        );
        let (mut new, grown) = (self.clone(), Arc::new(addition.added.to(self.of(addition.of))?));
        grown.check()?;
        match addition.of {
            Side::Row => new.row = grown,
            Side::Label => new.label = Some(grown),
            Side::Pair => new.pair = Some(grown),
        }
        new.first.get_or_insert_with(|| Arc::new(self.clone()));
        new.additions.push(Arc::new(addition));
        Ok(new)
    }

    pub fn check(&self, options: &Options) -> Result<()> {
        options.check(&self.row)?;
        for (name, features) in [("label_features", &self.label), ("pair_features", &self.pair)] {
            let Some(features) = features else { continue };
            let width = features.width();
            ensure!(width > 0, "{name} has no columns: give at least one, or leave it out");
            ensure!(
                width <= MAX_SIDE_FEATURES,
                "{name} has {width} columns, which is more than the limit of 4,096; give Hashed or Text fewer buckets, as in Hashed(4096), or drop some columns"
            );
            ensure!(
                options.rule.default_rule().is_some(),
                "the paper's rule takes no {name}: each of its labels learns alone"
            );
            ensure!(
                options.rule.sharing().is_some(),
                "{name} needs sharing, through which labels learn from them: leave out sharing=False"
            );
        }
        Ok(())
    }
}

impl Learner {
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Takes another record of what the names in a hashed row hold. No token changes its column.
    pub fn set_hashed(&mut self, hashed: Features) -> Result<()> {
        ensure!(
            matches!((&*self.inputs.row, &hashed), (Features::Hashed(old), Features::Hashed(new))
                if old.buckets == new.buckets),
            "only Hashed features record their names, and they keep their buckets"
        );
        self.inputs.row = Arc::new(hashed);
        if let Some(first) = &mut self.inputs.first {
            Arc::make_mut(first).row = self.inputs.row.clone();
        }
        Ok(())
    }

    pub fn features(&self) -> &Arc<Features> {
        &self.inputs.row
    }

    pub(super) fn allows_missing(&self) -> bool {
        self.options.missing == Missing::Mean
    }

    /// Refuses a row that `select` and `update` would refuse.
    pub fn check_row(&self, row: &Row) -> Result<()> {
        self.scale(row, &mut Scaled::default())
    }

    #[inline]
    pub(super) fn scale(&self, row: &Row, scaled: &mut Scaled) -> Result<()> {
        row.check(&self.inputs.row, self.allows_missing())?;
        self.scaler.apply(row, scaled)
    }

    /// Refuses pair rows unless there is a sound one for each of so many `labels`, or the learner
    /// was built without them and there are none. It gives the rows.
    #[inline]
    pub fn check_pairs<'a>(
        &self,
        pairs: Option<&'a [Row]>,
        count: usize,
        labels: &str,
    ) -> Result<&'a [Row]> {
        let Some(features) = &self.inputs.pair else {
            ensure!(pairs.is_none(), "pairs is given, but the learner has no pair_features");
            return Ok(&[]);
        };
        if pairs.is_none() && self.inputs.first().pair.is_none() {
            return Ok(&[]);
        }
        ensure!(
            pairs.is_some() || count == 0,
            "the learner has pair_features, so give pairs: a row for each of the {labels}"
        );
        let pairs = pairs.unwrap_or_default();
        ensure!(
            pairs.len() == count,
            "pairs has {} rows, but there are {count} {labels}",
            pairs.len()
        );
        for (i, pair) in pairs.iter().enumerate() {
            pair.check(features, self.allows_missing())
                .map_err(|error| error.about(&format!("pairs[{i}]"), "pair"))?;
        }
        Ok(pairs)
    }

    /// Checks the rows that come with some ids, and puts each in the form in which it is kept.
    pub(super) fn label_rows(&self, ids: &[Id], rows: Option<Vec<Row>>) -> Result<Vec<Arc<Row>>> {
        let Some(features) = &self.inputs.label else {
            ensure!(
                rows.is_none(),
                "the labels come with rows, but the learner has no label_features"
            );
            return Ok(Vec::new());
        };
        let zeros = || crate::base::filled(Row::default(), ids.len(), "label features");
        let is_optional = rows.is_none() && self.inputs.first().label.is_none();
        let rows = if is_optional { Some(zeros()?) } else { rows };
        if let (Some(id), None) = (ids.first(), &rows) {
            ensure!(
                false,
                "the label {id} has no row, and the learner has label_features: give a dict of ids and rows, or rows beside the ids"
            );
        }
        let rows = rows.unwrap_or_default();
        ensure!(
            rows.len() == ids.len(),
            "there are {} label rows for {} labels",
            rows.len(),
            ids.len()
        );
        let mut kept = vec_with_room(rows.len(), "label features")?;
        for (id, row) in ids.iter().zip(rows) {
            let checked = row.check(features, self.allows_missing());
            checked.map_err(|error| {
                error.about("its row", "label").within(format_args!("the label {id}"))
            })?;
            crate::base::memory::check()?;
            kept.push(Arc::new(row.tight(features.width())?));
        }
        Ok(kept)
    }
}
