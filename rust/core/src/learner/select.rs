//! Choosing a slate.

use std::cell::Cell;
use std::sync::Arc;

use super::compose::Way;
use super::{Learner, with_buffers};
use crate::base::hash::mix;
use crate::base::{Id, Result, ensure, vec_with_room};
use crate::catalogue::Slot;
use crate::input::Row;
use crate::model::search::{Bonus, Candidate, Filter};
use crate::model::{Effort, Offsets};
use crate::policy::{self, Block, Request};
use crate::rule::WidthParams;
use crate::scaling::Scaled;
use crate::slate::Pick;

/// Labels' pair rows, by ascending slot.
pub(super) type PairRows<'a> = [(Slot, &'a Row)];

thread_local!(pub(super) static BLOCK: Cell<Option<Box<Block>>> = const { Cell::new(None) });

impl Learner {
    /// The slate for a row, best first. Nothing changes.
    pub fn select(&self, row: &Row, request: &Request) -> Result<Vec<Pick>> {
        let way = Way::of(request);
        if way.is_plain() && request.rules.is_empty() {
            return self.select_counted(row, request).map(|(picks, _)| picks);
        }
        let asks = [self.ask_one(row, request, way)?];
        with_buffers(&BLOCK, |block| Ok(self.compose(&asks, way, block, 1)?.remove(0)))
    }

    /// What it takes to find a row's slate.
    pub fn select_effort(&self, row: &Row) -> Result<Effort> {
        self.select_counted(row, &Request::default()).map(|(_, effort)| effort)
    }

    /// Refuses what [`select`](Self::select) would refuse.
    pub fn check_request(&self, row: &Row, request: &Request) -> Result<()> {
        self.ask_one(row, request, Way::of(request)).map(|_| ())
    }

    #[inline]
    fn select_counted(&self, row: &Row, request: &Request) -> Result<(Vec<Pick>, Effort)> {
        let filter = self.filter(request.eligible.as_deref(), request.exclude.as_deref())?;
        let pairs = self.pair_rows(request.eligible.as_deref(), request.pairs.as_deref())?;
        let bonus = request.explore.bonus(&self.options.rule, request.seed, 0);
        with_buffers(&BLOCK, |block| {
            block.clear();
            block.buffers.effort = Effort::default();
            self.add_row(block, row, self.width_params(), bonus, (filter, &pairs), request.size)?;
            block.choose(&self.model, &self.catalogue, &self.options.length, 1)?;
            let slate = block.slates().next().unwrap_or_default();
            let mut picks = vec_with_room(slate.len(), "a slate")?;
            picks.extend(self.picks(slate, &pairs));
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

    /// Checks a request's pair rows, and gives those of the eligible labels that are known.
    #[inline]
    pub(super) fn pair_rows<'a>(
        &self,
        eligible: Option<&[Id]>,
        pairs: Option<&'a [Row]>,
    ) -> Result<Vec<(Slot, &'a Row)>> {
        let count = eligible.map_or(self.catalogue.len(), <[_]>::len);
        let pairs = self.check_pairs(pairs, count, "eligible labels")?;
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let mut rows = vec_with_room(count, "pair features")?;
        match eligible {
            Some(ids) => rows.extend(
                ids.iter().zip(pairs).filter_map(|(id, row)| Some((self.catalogue.find(id)?, row))),
            ),
            None => rows.extend(self.catalogue.order().iter().copied().zip(pairs)),
        }
        rows.sort_unstable_by_key(|row| row.0);
        if let Some(twins) = rows.windows(2).find(|twins| twins[0].0 == twins[1].0) {
            ensure!(
                false,
                "eligible repeats the label {}, which can have only one row in pairs",
                self.catalogue.id(twins[0].0)
            );
        }
        Ok(rows)
    }

    pub(super) fn add_pairs(&self, pairs: &PairRows, offsets: &mut Offsets) -> Result<()> {
        let Some(shared) = self.model.shared.as_ref().filter(|_| !pairs.is_empty()) else {
            return Ok(());
        };
        let (mut parts, mut scaled) =
            (vec_with_room(pairs.len(), "pair features")?, Scaled::default());
        for &(slot, row) in pairs {
            self.pair_scaler.apply(row, &mut scaled)?;
            parts.push((slot, shared.pair_moments(&scaled)));
        }
        offsets.pairs = Some(parts);
        Ok(())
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
        (filter, pairs): (Filter, &PairRows),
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
        // A centred sample leaves the boost and the growth out.
        search.params = if matches!(bonus, Bonus::Drawn(_)) { params.plain() } else { params };
        (search.bonus, search.filter, search.values) = (bonus, filter, None);
        search.top.set_groups(None)?;
        self.model.project(&search.row, &mut search.offsets)?;
        if !pairs.is_empty() {
            self.add_pairs(pairs, &mut search.offsets)?;
            let allowed =
                pairs.iter().map(|pair| pair.0).filter(|&slot| search.filter.allows(slot));
            search.filter = Filter::Only(Arc::new(allowed.collect()));
        }
        search.top.reset(keep, floor);
        Ok(())
    }

    #[inline]
    pub(super) fn picks(
        &self,
        slate: &[Candidate],
        pairs: &PairRows,
    ) -> impl ExactSizeIterator<Item = Pick> {
        slate.iter().map(|&Candidate { slot, margin, width, rank, .. }| {
            let (id, position) = (self.catalogue.id(slot).clone(), self.catalogue.position(slot));
            let pair = pairs
                .binary_search_by_key(&slot, |pair| pair.0)
                .ok()
                .map(|at| Arc::new(pairs[at].1.clone()));
            Pick { id, position, margin, width, score: rank, pair, chances: None }
        })
    }
}
