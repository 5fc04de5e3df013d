//! The search loop, for a block of rows.

use crate::base::{Result, reserve};
use crate::catalogue::Catalogue;
use crate::model::search::{Candidate, Fresh, Search};
use crate::model::{Model, SearchBuffers};
use crate::slate::Length;

/// What is kept for a row beside its search.
#[derive(Default)]
struct Entry {
    /// Its number in the block.
    number: usize,
    /// The position in label order from which its ties go.
    first: usize,
    slate: Vec<Candidate>,
    pinned: Pinned,
}

/// Labels with their positions, which ascend.
pub(crate) type Pinned = Vec<(usize, Candidate)>;

/// Where too few labels come before a position, its label moves up.
pub(crate) fn insert_pinned(slate: &mut Vec<Candidate>, pinned: &Pinned) -> Result<()> {
    reserve(slate, pinned.len(), "a slate")?;
    for &(position, label) in pinned {
        slate.insert(position.min(slate.len()), label);
    }
    Ok(())
}

/// Rows that are searched together. It keeps its buffers from one use to the next.
#[derive(Default)]
pub(crate) struct Block {
    len: usize,
    searches: Vec<Search>,
    entries: Vec<Entry>,
    chances: Vec<f64>,
    pub buffers: SearchBuffers,
}

impl Block {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a row whose ties go from the position `first`, and gives its search to be filled in.
    #[inline]
    pub fn add_row(&mut self, first: usize) -> &mut Search {
        if self.len == self.searches.len() {
            self.searches.push(Search::default());
            self.entries.push(Entry::default());
        }
        (self.entries[self.len].number, self.entries[self.len].first) = (self.len, first);
        self.entries[self.len].pinned.clear();
        self.len += 1;
        &mut self.searches[self.len - 1]
    }

    /// The last row's search, and the labels that its slate is to be built round.
    pub fn last(&mut self) -> (&mut Search, &mut Pinned) {
        (&mut self.searches[self.len - 1], &mut self.entries[self.len - 1].pinned)
    }

    /// Finds each row's slate. Rows for which a longer one might be better than any among the
    /// labels found search again, together, for more.
    #[inline]
    pub fn choose(
        &mut self,
        model: &Model,
        catalogue: &Catalogue,
        length: &Length,
        threads: usize,
    ) -> Result<()> {
        let (mut open, mut moved) = (self.len, false);
        while open > 0 {
            self.search(open, model, catalogue, threads)?;
            for i in 0..std::mem::take(&mut open) {
                if !self.finish(i, model, length)? {
                    self.searches.swap(open, i);
                    self.entries.swap(open, i);
                    (open, moved) = (open + 1, true);
                }
            }
        }
        if moved {
            self.entries[..self.len].sort_unstable_by_key(|entry| entry.number);
        }
        Ok(())
    }

    /// The slates that were chosen, in the order of the rows.
    #[inline]
    pub fn slates(&self) -> impl Iterator<Item = &[Candidate]> {
        self.entries[..self.len].iter().map(|entry| &entry.slate[..])
    }

    #[inline]
    fn search(
        &mut self,
        open: usize,
        model: &Model,
        labels: &Catalogue,
        threads: usize,
    ) -> Result<()> {
        let (Model { shown, store, .. }, rows) = (model, model.rows.as_deref());
        let fresh = Fresh { shape: model.shape(), shown, rows, catalogue: labels };
        let offer_fresh = |searches: &mut [Search]| {
            searches
                .iter_mut()
                .zip(&self.entries)
                .try_for_each(|(search, entry)| fresh.offer(search, entry.first))
        };
        // Labels never shown set a threshold cheaply, unless they differ, or are so few as to be
        // hard to find.
        let searches = &mut self.searches[..open];
        let fresh_first = !searches[0].is_ruled()
            && !searches[0].offsets.vary()
            && 16 * (labels.len() - shown.count()) >= labels.len();
        if fresh_first {
            offer_fresh(searches)?;
        }
        store.search(shown, rows, searches, threads, &mut self.buffers)?;
        if fresh_first { Ok(()) } else { offer_fresh(searches) }
    }

    /// Whether what a search has found decides its slate. If not, it is set to look for more.
    #[inline]
    fn finish(&mut self, i: usize, model: &Model, length: &Length) -> Result<bool> {
        let (top, Entry { slate, pinned, .. }) = (&mut self.searches[i].top, &mut self.entries[i]);
        top.drain_into(slate)?;
        let (found, most) = (slate.len(), length.most().saturating_sub(pinned.len()));
        if !pinned.is_empty() {
            insert_pinned(slate, pinned)?;
        }
        let Length::Chosen(costs) = length else { return Ok(true) };
        self.chances.clear();
        reserve(&mut self.chances, slate.len(), "a slate")?;
        self.chances.extend(slate.iter().map(|best| model.rule.probability(best.score)));
        let (chosen, decided) =
            costs.choose_beyond(&self.chances, pinned.last().map_or(0, |pin| pin.0 + 1));
        if decided || found < top.keep() || top.keep() >= most {
            slate.truncate(chosen);
            return Ok(true);
        }
        top.reset(most.min(top.keep().saturating_mul(4)), f64::NEG_INFINITY);
        Ok(false)
    }
}
