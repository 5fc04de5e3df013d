//! Choosing a slate.

use std::cell::Cell;
use std::sync::Arc;

use super::{Learner, with_buffers};
use crate::base::hash::mix;
use crate::base::{Id, Result, vec_with_room};
use crate::input::Row;
use crate::model::Effort;
use crate::model::search::{Bonus, Candidate, Filter};
use crate::policy::{self, Block, Request};
use crate::rule::WidthParams;
use crate::slate::Pick;

thread_local!(static BLOCK: Cell<Option<Box<Block>>> = const { Cell::new(None) });

impl Learner {
    /// The slate for a row, best first. Nothing changes.
    pub fn select(&self, row: &Row, request: &Request) -> Result<Vec<Pick>> {
        self.select_counted(row, request).map(|(picks, _)| picks)
    }

    /// What it takes to find a row's slate.
    pub fn select_effort(&self, row: &Row) -> Result<Effort> {
        self.select_counted(row, &Request::default()).map(|(_, effort)| effort)
    }

    /// Refuses what [`select`](Self::select) would refuse.
    pub fn check_request(&self, row: &Row, request: &Request) -> Result<()> {
        self.filter(request.eligible.as_deref(), request.exclude.as_deref())?;
        self.wanted(request.size)?;
        self.check_row(row)
    }

    #[inline]
    fn select_counted(&self, row: &Row, request: &Request) -> Result<(Vec<Pick>, Effort)> {
        let filter = self.filter(request.eligible.as_deref(), request.exclude.as_deref())?;
        let bonus = request.explore.bonus(request.seed, 0);
        with_buffers(&BLOCK, |block| {
            block.clear();
            block.buffers.effort = Effort::default();
            self.add_row(block, row, self.width_params(), bonus, filter, request.size)?;
            block.choose(&self.model, &self.catalogue, &self.options.length, 1)?;
            let slate = block.slates().next().unwrap_or_default();
            let mut picks = vec_with_room(slate.len(), "a slate")?;
            picks.extend(self.picks(slate));
            self.note_length(picks.len());
            Ok((picks, block.buffers.effort))
        })
    }

    pub(super) fn filter(&self, eligible: Option<&[Id]>, exclude: Option<&[Id]>) -> Result<Filter> {
        let excluded = exclude.map(|ids| self.slots("exclude", ids)).transpose()?;
        let Some(eligible) = eligible else {
            return Ok(excluded.map_or(Filter::Any, |slots| Filter::Except(Arc::new(slots))));
        };
        let mut slots = self.slots("eligible", eligible)?;
        if let Some(excluded) = excluded {
            slots.retain(|slot| excluded.binary_search(slot).is_err());
        }
        Ok(Filter::Only(Arc::new(slots)))
    }

    pub(super) fn wanted(&self, size: Option<usize>) -> Result<(usize, f64)> {
        policy::wanted(&self.options.length, &self.options.rule, size)
    }

    #[inline]
    pub(super) fn add_row(
        &self,
        block: &mut Block,
        row: &Row,
        params: WidthParams,
        bonus: Bonus,
        filter: Filter,
        size: Option<usize>,
    ) -> Result<()> {
        let (keep, floor) = self.wanted(size)?;
        // A start that moves gives different untried labels to requests whose feedback is late.
        let order = self.catalogue.order();
        let first =
            (mix(mix(row.fingerprint()) ^ self.rounds) % order.len().max(1) as u64) as usize;
        let search = block.add_row(first);
        self.scale(row, &mut search.row)?;
        self.model.shape().prepare(&search.row, &mut search.point)?;
        search.first_serial = order.get(first).map_or(0, |&slot| self.catalogue.key(slot).serial);
        // A sample leaves the boost out.
        let log_mean_shows =
            if matches!(bonus, Bonus::Drawn(_)) { 0.0 } else { params.log_mean_shows };
        search.params = WidthParams { log_mean_shows, ..params };
        (search.bonus, search.filter) = (bonus, filter);
        search.top.reset(keep, floor);
        Ok(())
    }

    #[inline]
    pub(super) fn picks(&self, slate: &[Candidate]) -> impl ExactSizeIterator<Item = Pick> {
        slate.iter().map(|&Candidate { slot, margin, width, score, .. }| {
            let (id, position) = (self.catalogue.id(slot).clone(), self.catalogue.position(slot));
            Pick { id, position, margin, width, score }
        })
    }
}
