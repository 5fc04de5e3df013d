//! Choosing a slate.

use std::cell::Cell;

use super::{Learner, with_buffers};
use crate::hash::mix;
use crate::input::Row;
use crate::options::Explore;
use crate::rule::Gauge;
use crate::search::{Bonus, Candidate, Draws, Filter, Search, Workspace};
use crate::slate::{Length, Pick, PositionCosts};
use crate::{Effort, Id, Result, ensure};

/// What may differ from one request to the next.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub size: Option<usize>,
    pub eligible: Option<&'a [Id]>,
    pub exclude: Option<&'a [Id]>,
    pub explore: Explore,
    /// For a sample.
    pub seed: u64,
}

impl Default for Request<'_> {
    fn default() -> Self {
        Self { size: None, eligible: None, exclude: None, explore: Explore::Optimistic, seed: 0 }
    }
}

/// A block of rows being searched together.
#[derive(Default)]
pub(super) struct Block {
    pub searches: Vec<Search>,
    /// For each row that is in use, the position in label order from which its ties go.
    pub firsts: Vec<usize>,
    work: Workspace,
    best: Vec<Candidate>,
    chances: Vec<f64>,
}

thread_local!(static BLOCK: Cell<Option<Box<Block>>> = const { Cell::new(None) });

pub(crate) fn bonus(explore: Explore, seed: u64, row: usize) -> Bonus {
    match explore {
        Explore::Optimistic => Bonus::Width,
        Explore::Sample => Bonus::Drawn(Draws::new(seed, row)),
        Explore::None => Bonus::None,
    }
}

impl Learner {
    /// The slate for a row, best first. Nothing changes.
    pub fn select(&self, row: &Row, request: &Request) -> Result<Vec<Pick>> {
        self.select_counted(row, request).map(|(picks, _)| picks)
    }

    /// What it takes to find a row's slate.
    pub fn select_effort(&self, row: &Row) -> Result<Effort> {
        self.select_counted(row, &Request::default()).map(|(_, effort)| effort)
    }

    fn select_counted(&self, row: &Row, request: &Request) -> Result<(Vec<Pick>, Effort)> {
        let filter = self.filter(request.eligible, request.exclude)?;
        let bonus = bonus(request.explore, request.seed, 0);
        with_buffers(&BLOCK, |block| {
            block.firsts.clear();
            block.work.effort = Effort::default();
            self.enlist(block, row, self.gauge(), bonus, filter, request.size)?;
            if let Some(relay) = &self.model.relay {
                let slates = self.ask_slates(relay, block, request, 0, 1)?;
                return Ok((slates.get(0).to_vec(), block.work.effort));
            }
            self.search(block, 0..1);
            let picks = self.conclude(block, 0).collect();
            Ok((picks, block.work.effort))
        })
    }

    pub(super) fn filter(&self, eligible: Option<&[Id]>, exclude: Option<&[Id]>) -> Result<Filter> {
        let excluded = exclude.map(|ids| self.slots("exclude", ids)).transpose()?;
        let Some(eligible) = eligible else {
            return Ok(excluded.map_or(Filter::Any, |slots| Filter::Except(slots.into())));
        };
        let mut slots = self.slots("eligible", eligible)?;
        if let Some(excluded) = excluded {
            slots.retain(|slot| excluded.binary_search(slot).is_err());
        }
        Ok(Filter::Only(slots.into()))
    }

    /// How many of the best labels to look for at first, and the score that they need.
    pub(super) fn wanted(&self, size: Option<usize>) -> Result<(usize, f64)> {
        let length = &self.options.length;
        let Length::Chosen(costs) = length else {
            return Ok((size.unwrap_or(length.most()), f64::NEG_INFINITY));
        };
        ensure!(size.is_none(), "size is given, but a learner with miss_cost chooses its own");
        Ok(match (costs.threshold(), &costs.positions) {
            (Some(chance), _) => (length.most(), self.options.rule.score_floor(chance)),
            (None, PositionCosts::Table(_)) => (length.most(), f64::NEG_INFINITY),
            (None, _) => (length.most().min(costs.min_size.saturating_add(16)), f64::NEG_INFINITY),
        })
    }

    /// Adds a row to a block.
    pub(super) fn enlist(
        &self,
        block: &mut Block,
        row: &Row,
        gauge: Gauge,
        bonus: Bonus,
        filter: Filter,
        size: Option<usize>,
    ) -> Result<()> {
        let (keep, floor) = self.wanted(size)?;
        if block.searches.len() == block.firsts.len() {
            block.searches.push(Search::default());
        }
        let search = &mut block.searches[block.firsts.len()];
        self.scale(row, &mut search.point.scaled)?;
        self.model.store.prepare(&mut search.point);
        // A start that moves gives different untried labels to requests whose feedback is late.
        let order = self.catalogue.order();
        let first =
            (mix(mix(row.fingerprint()) ^ self.rounds) % order.len().max(1) as u64) as usize;
        search.first_stamp = order.get(first).map_or(0, |&slot| self.catalogue.tag(slot).stamp);
        // A sample leaves the boost out.
        let crowd = if matches!(bonus, Bonus::Drawn(_)) { 0.0 } else { gauge.crowd };
        (search.gauge, search.bonus, search.filter) = (Gauge { crowd, ..gauge }, bonus, filter);
        search.top.reset(keep, floor);
        block.firsts.push(first);
        Ok(())
    }

    pub(super) fn search(&self, block: &mut Block, rows: std::ops::Range<usize>) {
        let (searches, firsts) = (&mut block.searches[rows.clone()], &block.firsts[rows]);
        let offer_fresh = |searches: &mut [Search]| {
            for (search, &first) in searches.iter_mut().zip(firsts) {
                search.offer_fresh(&self.model, &self.catalogue, first);
            }
        };
        let fresh_first = self.fresh_go_first();
        if fresh_first {
            offer_fresh(searches);
        }
        self.model.search(searches, &mut block.work);
        if !fresh_first {
            offer_fresh(searches);
        }
    }

    /// Labels never shown set a threshold cheaply, unless they are so few as to be hard to find.
    pub(super) fn fresh_go_first(&self) -> bool {
        let labels = self.catalogue.len();
        16 * (labels - self.model.roster.occupied()) >= labels
    }

    /// The slate of a row that has been searched. Where a longer one might be better than any
    /// among the labels found, it searches again for more.
    pub(super) fn conclude(
        &self,
        block: &mut Block,
        i: usize,
    ) -> impl ExactSizeIterator<Item = Pick> {
        while !self.settle(block, i) {
            self.search(block, i..i + 1);
        }
        self.picks(block)
    }

    /// Whether what a search has found decides its slate. If not, it is set to look for more.
    #[inline]
    pub(super) fn settle(&self, block: &mut Block, i: usize) -> bool {
        let top = &mut block.searches[i].top;
        top.drain_into(&mut block.best);
        let Length::Chosen(costs) = &self.options.length else { return true };
        block.chances.clear();
        block.chances.extend(block.best.iter().map(|c| self.options.rule.probability(c.score)));
        let ((length, settled), most) = (costs.choose(&block.chances), self.options.length.most());
        if settled || block.best.len() < top.keep() || top.keep() >= most {
            block.best.truncate(length);
            return true;
        }
        top.reset(most.min(4 * top.keep()), f64::NEG_INFINITY);
        false
    }

    /// The slate that was settled last.
    #[inline]
    pub(super) fn picks(&self, block: &Block) -> impl ExactSizeIterator<Item = Pick> {
        block.best.iter().map(|&Candidate { slot, margin, width, score, .. }| {
            let (id, position) = (self.catalogue.id(slot).clone(), self.catalogue.position(slot));
            Pick { id, position, margin, width, score }
        })
    }
}

impl Block {
    pub fn clear(&mut self) {
        self.firsts.clear();
    }
}
