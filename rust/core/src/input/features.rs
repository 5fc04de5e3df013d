//! How many columns a row has, and what they are called.

use hashbrown::HashMap;

use crate::base::{Id, Result, ensure, quoted};

pub const MAX_FEATURES: usize = 1 << 26;

#[derive(Debug, Clone, PartialEq)]
pub enum Features {
    Count(usize),
    Named(Schema),
    /// Tokens hashed into this many columns.
    Hashed(usize),
}

/// A named feature: one number, or one column of 0 or 1 for each of its categories.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub categories: Option<Vec<Id>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    columns: Vec<Column>,
    /// Whether the user gave a type for each name, and not a list of names.
    typed: bool,
    /// Where each feature's columns start in a row; then the row's width.
    starts: Vec<usize>,
    by_name: HashMap<String, usize>,
    by_category: HashMap<(usize, Id), u32>,
}

impl Schema {
    pub fn new(columns: Vec<Column>, typed: bool) -> Result<Self> {
        let (mut by_name, mut by_category) = (HashMap::new(), HashMap::new());
        let mut starts = vec![0];
        for (i, Column { name, categories }) in columns.iter().enumerate() {
            let distinct = by_name.insert(name.clone(), i).is_none();
            ensure!(distinct, "features repeats the name {}: names must be distinct", quoted(name));
            let width = categories.as_ref().map_or(1, Vec::len);
            ensure!(width > 0, "the feature {} has no categories: list at least one", quoted(name));
            for (k, category) in categories.iter().flatten().enumerate() {
                let column = (starts[i] + k) as u32;
                let distinct = by_category.insert((i, category.clone()), column).is_none();
                ensure!(distinct, "the feature {} repeats the category {category}", quoted(name));
            }
            starts.push(starts[i] + width);
        }
        Ok(Self { columns, typed, starts, by_name, by_category })
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn is_typed(&self) -> bool {
        self.typed
    }

    pub fn has_categories(&self) -> bool {
        !self.by_category.is_empty()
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

    /// The column of a feature's category, if that is in its list.
    pub fn category(&self, feature: usize, category: Id) -> Option<u32> {
        self.by_category.get(&(feature, category)).copied()
    }
}

impl Features {
    /// The number of columns in a row: d.
    pub fn width(&self) -> usize {
        match self {
            Self::Count(width) | Self::Hashed(width) => *width,
            Self::Named(schema) => schema.width(),
        }
    }

    pub fn check(&self) -> Result<()> {
        let width = self.width();
        ensure!(width <= MAX_FEATURES, "{width} features are more than the limit of 2**26");
        ensure!(*self != Self::Hashed(0), "Hashed needs at least one bucket");
        Ok(())
    }

    /// A column, as an error names it.
    pub(crate) fn describe(&self, column: usize) -> String {
        let Self::Named(schema) = self else { return format!("column {column}") };
        let feature = schema.starts.partition_point(|&start| start <= column) - 1;
        format!("column {column} ({})", quoted(&schema.columns[feature].name))
    }
}
