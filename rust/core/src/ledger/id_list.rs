//! A decision's filters, at four bytes an id. They are kept as they were given, since their labels
//! may leave the catalogue before the decision is logged.

use std::sync::{Arc, PoisonError, RwLock};

use hashbrown::HashMap;

use crate::base::{Id, Result, out_of_memory, reserve, vec_with_room};

/// A code from this on is a place in a table. A smaller one is an int id itself.
const TABLED: u32 = 1 << 31;
/// A table has room for at least this many ids before it is closed.
const LEAST_TABLE: usize = if cfg!(test) { 4 } else { 1 << 16 };

/// It only grows, and lasts as long as any list that refers to it.
type Table = Arc<RwLock<Vec<Id>>>;

#[derive(Debug, Clone)]
pub(super) struct IdList {
    table: Table,
    codes: Arc<Vec<u32>>,
}

impl IdList {
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Id> {
        self.codes.iter().map(|&code| match code.checked_sub(TABLED) {
            Some(at) => {
                self.table.read().unwrap_or_else(PoisonError::into_inner)[at as usize].clone()
            }
            None => Id::Int(code.into()),
        })
    }
}

#[derive(Default)]
pub(super) struct Interner {
    table: Table,
    codes: HashMap<Id, u32>,
}

impl Interner {
    /// A table that has grown well beyond a catalogue of so many labels is mostly of ids that have
    /// left it. A new one is begun, and the old one goes with its last decision.
    pub fn list(&mut self, ids: &[Id], labels: usize) -> Result<IdList> {
        if self.codes.len() > LEAST_TABLE + 2 * labels {
            *self = Self::default();
        }
        let mut codes = vec_with_room(ids.len(), "a decision's filter")?;
        for id in ids {
            codes.push(match *id {
                Id::Int(number) if (0..TABLED.into()).contains(&number) => number as u32,
                _ => self.codes.get(id).copied().map_or_else(|| self.add(id), Ok)?,
            });
        }
        Ok(IdList { table: self.table.clone(), codes: Arc::new(codes) })
    }

    fn add(&mut self, id: &Id) -> Result<u32> {
        let mut table = self.table.write().unwrap_or_else(PoisonError::into_inner);
        reserve(&mut table, 1, "a decision's filter")?;
        let code = TABLED + table.len() as u32;
        self.codes
            .try_reserve(1)
            .map_err(|_| out_of_memory::<Id>(table.len(), "a decision's filter"))?;
        self.codes.insert(id.clone(), code);
        table.push(id.clone());
        Ok(code)
    }
}
