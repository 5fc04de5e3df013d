//! The slate that `epsilon` draws. It depends on label order, and on nothing that a save changes.

use hashbrown::HashMap;

use crate::base::hash::mix;
use crate::base::{Result, copy_of, memory, vec_with_room};
use crate::catalogue::{Catalogue, Slot};
use crate::model::search::{Filter, Groups, NO_GROUP};

/// A stream of random bits, apart from that of a sample with the same seed.
pub(crate) struct Uniform(u64);

impl Uniform {
    /// `row` is the row's number in its batch.
    pub fn new(seed: u64, row: usize) -> Self {
        Self(mix(mix(!seed).wrapping_add(row as u64) ^ 0x5bd1_e995_9e37_79b9))
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(1);
        mix(mix(self.0))
    }

    pub fn happens(&mut self, chance: f64) -> bool {
        ((self.bits() >> 11) as f64) < chance * (1_u64 << 53) as f64
    }

    /// The first `count` labels of a shuffle that the filter allows and the groups have room for.
    pub fn slate(
        &mut self,
        catalogue: &Catalogue,
        filter: &Filter,
        groups: Option<&Groups>,
        count: usize,
    ) -> Result<Vec<Slot>> {
        let mut listed;
        let mut pool = catalogue.order();
        if let Filter::Only(slots) = filter {
            listed = copy_of(slots, "labels")?;
            listed.sort_unstable_by_key(|&slot| catalogue.position(slot));
            pool = &listed;
        }
        // Fisher and Yates' shuffle, which keeps only the places that it has written to.
        let (mut moved, mut used) = (HashMap::new(), HashMap::new());
        let mut slate = vec_with_room(count, "a slate")?;
        for i in 0..pool.len() {
            if slate.len() == count {
                break;
            }
            if i % 4096 == 4095 {
                memory::check_total(64 * i, "a slate")?;
            }
            let other = i + ((u128::from(self.bits()) * (pool.len() - i) as u128) >> 64) as usize;
            let displaced = moved.remove(&i).unwrap_or(pool[i]);
            let slot = if other == i {
                displaced
            } else {
                moved.insert(other, displaced).unwrap_or(pool[other])
            };
            if !filter.allows(slot) {
                continue;
            }
            if let Some(groups) = groups.filter(|groups| groups.of.get(slot) != NO_GROUP) {
                let group = groups.of.get(slot);
                let count: &mut usize = used.entry(group).or_default();
                *count += 1;
                if *count > groups.room(group) {
                    continue;
                }
            }
            slate.push(slot);
        }
        Ok(slate)
    }
}
