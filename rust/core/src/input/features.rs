//! How many columns a row has, and what they are called.

use hashbrown::HashMap;

use crate::base::{Id, Result, ensure, quoted};

pub const MAX_FEATURES: usize = 1 << 26;
/// The most columns of label features, and of pair features.
pub const MAX_SIDE_FEATURES: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub enum Features {
    Count(usize),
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
}

/// A named feature.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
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

#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    columns: Vec<Column>,
    /// Whether the user gave a type for each name, and not a list of names.
    typed: bool,
    encoded: bool,
    /// Where each feature's columns start in a row; then the row's width.
    starts: Vec<usize>,
    by_name: HashMap<String, usize>,
    by_category: HashMap<(usize, Id), u32>,
}

impl Schema {
    pub fn new(columns: Vec<Column>, typed: bool) -> Result<Self> {
        let (mut by_name, mut by_category) = (HashMap::new(), HashMap::new());
        let mut starts = vec![0];
        for (i, Column { name, kind }) in columns.iter().enumerate() {
            let distinct = by_name.insert(name.clone(), i).is_none();
            ensure!(distinct, "features repeats the name {}: names must be distinct", quoted(name));
            let (width, categories) = match kind {
                Kind::Number => (1, &[][..]),
                Kind::Categories { listed, .. } => (listed.len(), &listed[..]),
                Kind::Text(buckets) => ((*buckets).min(MAX_FEATURES + 1), &[][..]),
            };
            ensure!(width > 0, "the feature {} has no categories: list at least one", quoted(name));
            for (k, category) in categories.iter().enumerate() {
                let column = (starts[i] + k) as u32;
                let distinct = by_category.insert((i, category.clone()), column).is_none();
                ensure!(distinct, "the feature {} repeats the category {category}", quoted(name));
            }
            starts.push(starts[i] + width);
        }
        let encoded = columns.iter().any(|column| column.kind != Kind::Number);
        Ok(Self { columns, typed, encoded, starts, by_name, by_category })
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn is_typed(&self) -> bool {
        self.typed
    }

    /// Whether any feature is other than a number, and so has to be encoded.
    pub fn is_encoded(&self) -> bool {
        self.encoded
    }

    pub fn width(&self) -> usize {
        self.starts[self.columns.len()]
    }

    /// The index in [`columns`](Self::columns) of a name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// A feature's first column in a row.
    pub fn start(&self, feature: usize) -> u32 {
        self.starts[feature] as u32
    }

    /// The feature that a column of a row belongs to.
    pub fn column_at(&self, column: usize) -> &Column {
        &self.columns[self.starts.partition_point(|&start| start <= column) - 1]
    }

    /// Which of a feature's categories a column of a row stands for, if any.
    pub fn category_number(&self, feature: usize, column: u32) -> Option<u32> {
        column
            .checked_sub(self.start(feature))
            .filter(|_| (column as usize) < self.starts[feature + 1])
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
            Self::Hashed(hashed) => hashed.buckets,
            Self::Named(schema) => schema.width(),
        }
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
            Self::Count(_) => true,
            Self::Hashed(hashed) => hashed.ids.is_empty() && hashed.text.is_empty(),
            Self::Named(schema) => schema.columns.iter().all(|column| {
                matches!(column.kind, Kind::Number | Kind::Categories { ids: false, .. })
            }),
        }
    }

    /// A column, as an error names it.
    pub fn describe(&self, column: usize) -> String {
        let Self::Named(schema) = self else { return format!("column {column}") };
        format!("column {column} ({})", quoted(&schema.column_at(column).name))
    }
}
