//! How many columns a row has, and what they are called.

use hashbrown::HashMap;

use super::Matrix;
use crate::base::memory::check_total;
use crate::base::{Error, Id, Result, ensure, quoted};

pub const MAX_FEATURES: usize = 1 << 26;
/// The most columns of label features, and of pair features.
pub const MAX_SIDE_FEATURES: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub enum Features {
    Count(usize),
    /// A count that has been added to: each that it has been, ascending.
    Grown(Vec<usize>),
    Named(Schema),
    Hashed(Hashed),
}

/// Tokens hashed into `buckets` columns.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Hashed {
    pub buckets: usize,
    /// The names under which a whole number stands for its digits, as a string would.
    pub ids: Vec<String>,
    /// The names under which a string is split into words.
    pub text: Vec<String>,
    /// The names under which a string spells a number.
    pub spelt: Vec<(String, Decimal)>,
}

impl Hashed {
    pub fn is_from_a_file(&self) -> bool {
        !(self.ids.is_empty() && self.text.is_empty() && self.spelt.is_empty())
    }
}

/// The decimal mark of the strings that spell a feature's numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

/// A named feature.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// For a number that a string may spell.
    pub spelt: Option<Decimal>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Number,
    /// A column of 0 or 1 for each. If `ids`, a whole number and its digits are the same category.
    Categories {
        listed: Vec<Id>,
        ids: bool,
    },
    /// Counts of words, hashed into this many columns.
    Text(usize),
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Schema {
    columns: Vec<Column>,
    /// Whether the user gave a type for each name, and not a list of names.
    typed: bool,
    /// The first feature that is not a number.
    first_encoded: Option<usize>,
    /// Each feature's first column in a row.
    starts: Vec<u32>,
    /// The runs that make up a row. Categories that were added have runs of their own.
    runs: Vec<Run>,
    /// The number of names and of columns: before each addition, and now.
    stages: Vec<(usize, usize)>,
    by_name: HashMap<String, usize>,
    by_category: HashMap<(usize, Id), u32>,
}

/// Columns of one feature, side by side.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Run {
    start: usize,
    feature: usize,
    /// How many of the feature's columns come before these.
    before: usize,
}

impl Schema {
    pub fn new(columns: Vec<Column>, typed: bool) -> Result<Self> {
        let mut schema = Self { typed, stages: vec![(0, 0)], ..Self::default() };
        columns.into_iter().try_for_each(|column| schema.push(column))?;
        Ok(schema)
    }

    /// The same, with further features.
    pub(super) fn with_features(&self, more: &Self) -> Result<Self> {
        let mut schema = self.next_stage()?;
        schema.typed |= more.typed;
        for column in &more.columns {
            ensure!(
                self.find(&column.name).is_none(),
                "the learner has the feature {} already: add_categories adds to one",
                quoted(&column.name)
            );
            schema.push(column.clone())?;
        }
        Ok(schema)
    }

    /// The same, with further categories of a feature.
    pub(super) fn with_categories(&self, name: &str, more: &[Id]) -> Result<Self> {
        let mut schema = self.next_stage()?;
        let feature = self.find(name);
        let found = feature.map(|feature| (feature, &mut schema.columns[feature].kind));
        let Some((feature, Kind::Categories { listed, .. })) = found else {
            let problem = if feature.is_some() {
                "has no categories"
            } else {
                "is unknown: add_features adds one"
            };
            return Err(Error::Value(format!("the feature {} {problem}", quoted(name))));
        };
        let before = listed.len();
        listed.extend_from_slice(more);
        schema.push_run(feature, before, more.len(), more)?;
        Ok(schema)
    }

    fn next_stage(&self) -> Result<Self> {
        check_total(200 * (self.columns.len() + self.by_category.len()), "features")?;
        let mut schema = self.clone();
        schema.stages.push((self.columns.len(), self.width()));
        Ok(schema)
    }

    fn push(&mut self, column: Column) -> Result<()> {
        let (feature, name, kind) = (self.columns.len(), &column.name, column.kind.clone());
        let distinct = self.by_name.insert(name.clone(), feature).is_none();
        ensure!(distinct, "features repeats the name {}: names must be distinct", quoted(name));
        let (width, categories) = match &kind {
            Kind::Number => (1, &[][..]),
            Kind::Categories { listed, .. } => (listed.len(), &listed[..]),
            Kind::Text(buckets) => ((*buckets).min(MAX_FEATURES + 1), &[][..]),
        };
        ensure!(width > 0, "the feature {} has no categories: list at least one", quoted(name));
        self.first_encoded = self.first_encoded.or((kind != Kind::Number).then_some(feature));
        self.starts.push(self.width() as u32);
        self.columns.push(column);
        self.push_run(feature, 0, width, categories)
    }

    fn push_run(
        &mut self,
        feature: usize,
        before: usize,
        width: usize,
        categories: &[Id],
    ) -> Result<()> {
        let start = self.width();
        for (column, category) in (start..).zip(categories) {
            let distinct =
                self.by_category.insert((feature, category.clone()), column as u32).is_none();
            ensure!(
                distinct,
                "the feature {} repeats the category {category}",
                quoted(&self.columns[feature].name)
            );
        }
        self.runs.push(Run { start, feature, before });
        self.stages.pop();
        self.stages.push((self.columns.len(), start + width));
        Ok(())
    }

    /// The number of names and of columns: before each addition, and now.
    pub fn stages(&self) -> &[(usize, usize)] {
        &self.stages
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn is_typed(&self) -> bool {
        self.typed
    }

    /// Whether a row of so many values has one for each name, and more than numbers among those.
    #[inline]
    pub fn encodes(&self, values: usize) -> bool {
        self.first_encoded.is_some_and(|first| first < values)
            && self.stages.iter().any(|stage| stage.0 == values)
    }

    /// Whether so many values are also the columns of a row from before an addition.
    #[inline]
    pub fn was_width(&self, values: usize) -> bool {
        self.stages.iter().any(|stage| stage.1 == values && stage.0 != values)
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.stages.last().map_or(0, |stage| stage.1)
    }

    /// The index in [`columns`](Self::columns) of a name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// A feature's first column in a row.
    pub fn start(&self, feature: usize) -> u32 {
        self.starts[feature]
    }

    /// The feature that a column of a row belongs to, and which of its columns it is.
    pub fn locate(&self, column: usize) -> (usize, usize) {
        let run = self.runs[self.runs.partition_point(|run| run.start <= column) - 1];
        (run.feature, run.before + column - run.start)
    }

    pub fn column_at(&self, column: usize) -> &Column {
        &self.columns[self.locate(column).0]
    }

    /// Which of a feature's categories a column of a row stands for, if any.
    pub fn category_number(&self, feature: usize, column: u32) -> Option<u32> {
        let (owner, number) = self.locate(column as usize);
        (owner == feature).then_some(number as u32)
    }

    /// The column of a feature's category, if that is in its list.
    pub fn category(&self, feature: usize, category: Id) -> Option<u32> {
        self.by_category.get(&(feature, category)).copied()
    }
}

impl Features {
    /// The number of columns in a row: d.
    pub fn width(&self) -> usize {
        match self {
            Self::Count(width) => *width,
            Self::Grown(widths) => widths[widths.len() - 1],
            Self::Hashed(hashed) => hashed.buckets,
            Self::Named(schema) => schema.width(),
        }
    }

    /// Whether a row may have so many columns: all, or all but those that were added since.
    #[inline]
    pub fn takes(&self, columns: usize) -> bool {
        columns == self.width()
            || match self {
                Self::Grown(widths) => widths.contains(&columns),
                Self::Named(schema) => schema.stages.iter().any(|stage| stage.1 == columns),
                _ => false,
            }
    }

    /// The number of features and of columns: before each addition, and now.
    pub fn stages(&self) -> Vec<(usize, usize)> {
        match self {
            Self::Count(width) => vec![(*width, *width)],
            Self::Grown(widths) => widths.iter().map(|&width| (width, width)).collect(),
            Self::Named(schema) => schema.stages.clone(),
            Self::Hashed(_) => Vec::new(),
        }
    }

    /// Refuses a matrix whose rows are of another length.
    pub fn check_columns(&self, name: &str, rows: &Matrix) -> Result<()> {
        let columns = rows.columns().filter(|&columns| self.takes(columns));
        rows.check_columns(name, columns.unwrap_or(self.width()), "features")
    }

    pub fn check(&self) -> Result<()> {
        let width = self.width();
        ensure!(width <= MAX_FEATURES, "{width} features are more than the limit of 2**26");
        ensure!(width > 0 || !matches!(self, Self::Hashed(_)), "Hashed needs at least one bucket");
        Ok(())
    }

    /// Whether the first version of the model file can hold them.
    pub(crate) fn are_of_first_version(&self) -> bool {
        match self {
            Self::Count(_) | Self::Grown(_) => true,
            Self::Hashed(hashed) => !hashed.is_from_a_file(),
            Self::Named(schema) => schema.columns.iter().all(|column| {
                column.spelt.is_none()
                    && matches!(column.kind, Kind::Number | Kind::Categories { ids: false, .. })
            }),
        }
    }

    /// A column, as an error names it.
    pub fn describe(&self, column: usize) -> String {
        let Self::Named(schema) = self else { return format!("column {column}") };
        format!("column {column} ({})", quoted(&schema.column_at(column).name))
    }
}
