//! The search among shown labels.
//!
//! It scores the labels with the highest bounds, which sets a threshold, and then the others whose
//! bounds reach it. For a block of rows each wave goes label by label, so that a covariance is
//! fetched once for all the rows that need it.

use super::kernels::Kernels;
use super::twins::{Met, Tie};
use super::wave::{OUT, gather, group_by_index, leading_bound};
use crate::base::simd::{Lanes, dispatch};
use crate::base::{Result, reserve, resize, vec_with_room};
use crate::catalogue::Slot;
use crate::linalg::bound::{LANES, NarrowParams, ROWS_IN_A_PASS, Shift, Shifts, round_up};
use crate::model::buffers::{Effort, Queued, SearchBuffers};
use crate::model::label_rows::LabelRows;
use crate::model::search::{Candidate, Filter, Search};
use crate::model::shown::ShownLabels;
use crate::rule::{LogShows, Moments};

/// Listed labels lie anywhere in memory, and are asked for this far ahead.
const AHEAD: usize = 12;
/// A wave with more labels than this for each row is looked through for twins.
const LONG_WAVE: usize = 48;

pub(super) struct Pruner<'a, K> {
    pub store: &'a K,
    pub shown: &'a ShownLabels,
    pub rows: Option<&'a LabelRows>,
}

/// Room for `each` bounds for each row, and for all of them to be queued.
#[inline]
fn make_room(work: &mut SearchBuffers, each: usize, rows: usize) -> Result<()> {
    work.spare.clear();
    reserve(&mut work.spare, each, "a search")?;
    reserve(&mut work.wave, each * rows, "a search")?;
    resize(&mut work.bounds, each * rows, 0.0, "a search")
}

impl<K: Kernels> Pruner<'_, K> {
    /// Offers each search every shown label that could enter its top.
    pub fn search(&self, block: &mut [Search], work: &mut SearchBuffers) -> Result<()> {
        if self.shown.count() == 0 {
            return Ok(());
        }
        // An exact margin costs several times what a narrow one does. Label rows are bounded all
        // together, those that were never shown too.
        let labels = self.shown.len().max(self.rows.map_or(0, |rows| rows.len() / 4));
        let short_list = |search: &Search| match &search.filter {
            Filter::Only(slots) if search.is_listed(labels, 8) => Some(slots.clone()),
            _ => None,
        };
        work.cuts.clear();
        work.listed.clear();
        work.wave.clear();
        if block.iter().any(Search::is_ruled) {
            return block
                .iter_mut()
                .try_for_each(|one| self.search_ruled(one, short_list(one).as_deref(), work));
        }
        match block.iter().find_map(short_list) {
            Some(_) if block.len() > 1 => {
                return block.chunks_mut(1).try_for_each(|one| self.search(one, work));
            }
            Some(slots) => {
                make_room(work, slots.len().next_multiple_of(LANES), 1)?;
                reserve(&mut work.listed, slots.len(), "a search")?;
                self.bound_listed(&mut block[0], &slots, work);
                self.gather_leaders(&block[0], work.bounds.len(), work);
            }
            None => {
                let each = self.shown.len().next_multiple_of(LANES);
                make_room(work, each, block.len())?;
                // A few rows at a time, whose bounds are still in the cache when they are read.
                for few in block.chunks_mut(ROWS_IN_A_PASS) {
                    self.bound_all(few, each, work)?;
                    for search in few {
                        self.gather_leaders(search, each, work);
                    }
                }
            }
        }
        self.run_wave(block, true, work)?;
        self.gather_rest(block, work);
        self.run_wave(block, false, work)
    }

    #[inline(never)]
    fn search_ruled(
        &self,
        search: &mut Search,
        listed: Option<&Vec<Slot>>,
        work: &mut SearchBuffers,
    ) -> Result<()> {
        let each = listed.map_or(self.shown.len(), Vec::len).next_multiple_of(LANES);
        work.listed.clear();
        make_room(work, each, 1)?;
        if let Some(slots) = listed {
            reserve(&mut work.listed, slots.len(), "a search")?;
            self.bound_listed(search, slots, work);
        } else {
            self.bound_all(std::slice::from_mut(search), each, work)?;
        }
        let (SearchBuffers { bounds, listed, effort, .. }, all) = (work, self.shown.slots());
        let index = |i: usize| listed.get(i).map_or(i, |&index| index as usize);
        let mut own = vec_with_room(listed.len(), "a search")?;
        own.extend(listed.iter().map(|&index| all[index as usize]));
        let slots = if listed.is_empty() { all } else { &own };
        let (stamps, mut met) = (self.store.stamps(), Met::new());
        let score = |search: &mut Search, i| {
            let exact =
                || self.store.moments(index(i), &search.point, |_| 0.0, effort, &mut search.memo);
            match met.twins_moments(stamps[index(i)], exact) {
                Some(moments) => _ = self.offer(search, index(i), moments),
                None => self.score(search, index(i), effort),
            }
        };
        search.offer_bounded(self.store.shape().level, bounds, slots, |_| true, score)
    }

    fn bound_listed(&self, search: &mut Search, slots: &[Slot], work: &mut SearchBuffers) {
        let SearchBuffers { bounds, listed, effort, .. } = work;
        listed.extend(slots.iter().filter_map(|&slot| Some(self.shown.index(slot)? as u32)));
        let labels = self.shown.labels();
        dispatch!(self.store.shape().level, |lanes| {
            for &index in &*listed {
                lanes.prefetch(&labels[index as usize]);
                lanes.prefetch(&labels[index as usize].log_shows);
                self.store.prefetch_location(lanes, index as usize);
            }
        });
        listed.iter().take(AHEAD).for_each(|&index| self.store.prefetch(index as usize, false));
        bounds.clear();
        for (i, &index) in listed.iter().enumerate() {
            if let Some(&ahead) = listed.get(i + AHEAD) {
                self.store.prefetch(ahead as usize, false);
            }
            let label = &labels[index as usize];
            let moments = self.store.ceiling(index as usize, &search.point, effort);
            let moments = moments + search.offsets.of(self.rows, label.key.slot);
            let multiple = search.bonus.ceiling(label.key.hash).into();
            let most = search.candidate(label.key, label.log_shows, multiple, moments);
            bounds.push(round_up(most.score + 1e-9 * most.width));
        }
        bounds.resize(listed.len().next_multiple_of(LANES), OUT);
    }

    /// Bounds every index for the rows that are next to get their cuts.
    fn bound_all(&self, block: &mut [Search], each: usize, work: &mut SearchBuffers) -> Result<()> {
        let SearchBuffers { bounds, spare, sums, shifts, effort, cuts, .. } = work;
        for (search, shifts) in block.iter_mut().zip(&mut *shifts) {
            self.write_shifts(search, shifts)?;
        }
        let (indices, params) = (self.shown.len(), &block[0].params);
        let bounds = &mut bounds[each * cuts.len()..][..each * block.len()];
        for (search, scales) in block.iter().zip(bounds.chunks_mut(each)) {
            self.write_scales(search, scales);
        }
        let points: [_; ROWS_IN_A_PASS] =
            std::array::from_fn(|i| (&block[i.min(block.len() - 1)].point, Shifts(&shifts[i])));
        self.store.bound_all(&points[..block.len()], params, bounds, sums, effort)?;
        for (search, bounds) in block.iter().zip(bounds.chunks_mut(each)) {
            bounds[indices..].fill(OUT);
            self.shown.removed().iter().for_each(|&index| bounds[index as usize] = OUT);
            let index_of = |slot: &Slot| self.shown.index(*slot);
            match &search.filter {
                Filter::Any => {}
                Filter::Except(slots) => {
                    slots.iter().filter_map(index_of).for_each(|s| bounds[s] = OUT);
                }
                Filter::Only(slots) => {
                    spare.clear();
                    spare.extend_from_slice(bounds);
                    bounds.fill(OUT);
                    slots
                        .iter()
                        .filter_map(index_of)
                        .for_each(|index| bounds[index] = spare[index]);
                }
            }
        }
        Ok(())
    }

    /// Bounds on the offsets by index, or one for all.
    #[inline]
    fn write_shifts(&self, search: &mut Search, shifts: &mut Vec<Shift>) -> Result<()> {
        let Some(rows) = self.rows else {
            shifts.clear();
            shifts.push(Shift::splat(search.offsets.base));
            return Ok(());
        };
        search.offsets.bound(rows, self.store.shape().level)?;
        resize(shifts, self.shown.len().div_ceil(LANES), Shift::default(), "a search")?;
        let by_number = search.offsets.shifts();
        for (shift, slots) in shifts.iter_mut().zip(self.shown.slots().chunks(LANES)) {
            for (i, &slot) in slots.iter().enumerate() {
                let Some(number) = rows.number(slot) else { continue };
                let (from, lane) = (&by_number[number / LANES], number % LANES);
                (shift.margin[i], shift.spread[i]) = (from.margin[lane], from.spread[lane]);
            }
        }
        Ok(())
    }

    /// For each index, at least the multiple of its width at the unit factor that is added to its
    /// margin.
    #[inline]
    fn write_scales(&self, search: &Search, scales: &mut [f32]) {
        let (params, unit) = (&search.params, NarrowParams::unit(&search.params));
        let multiple = if search.bonus.is_drawn() { 1.0 } else { search.bonus.ceiling(0) };
        if params.is_plain() {
            scales.fill(multiple * (params.factor_at(LogShows::NONE) / unit) as f32);
        } else {
            // The logarithms are raised by more than their rounding.
            let [factor, growth] =
                [params.factor, params.growth].map(|part| multiple * (part / unit) as f32);
            let [mean, horizon] =
                [params.log_mean_shows, params.log_horizon].map(|log| log as f32 + 1e-5);
            let positive = |value: f32| if value > 0.0 { value } else { 0.0 };
            dispatch!(self.store.shape().level, |_| {
                for (scale, [boosted, grown]) in scales.iter_mut().zip(self.shown.log_shows()) {
                    *scale = factor * (1.0 + 0.5 * positive(mean - boosted))
                        + growth * positive(horizon - grown);
                }
            });
        }
        if search.bonus.is_drawn() {
            for (scale, label) in scales.iter_mut().zip(self.shown.labels()) {
                *scale *= search.bonus.ceiling(label.key.hash);
            }
        }
    }

    /// Adds the next row's highest bounds to the wave, and notes the cut that they reach.
    fn gather_leaders(&self, search: &Search, each: usize, work: &mut SearchBuffers) {
        let SearchBuffers { bounds, listed, spare, cuts, wave, .. } = work;
        let (row, bounds) = (cuts.len(), &bounds[each * cuts.len()..][..each]);
        dispatch!(self.store.shape().level, |lanes| {
            let cut = leading_bound(bounds, search.top.keep(), spare).max(search.top.reach());
            cuts.push(cut);
            gather(lanes, bounds, cut, f32::NAN, |i, bound| {
                wave.push(Queued::new(bound, i, listed, row));
            });
        });
    }

    /// Adds the bounds that were below their row's cut and still reach its threshold.
    fn gather_rest(&self, block: &[Search], work: &mut SearchBuffers) {
        let SearchBuffers { bounds, listed, cuts, wave, .. } = work;
        let each = bounds.len() / block.len();
        for (row, (search, &cut)) in block.iter().zip(&*cuts).enumerate() {
            let (from, bounds) = (search.top.reach(), &bounds[each * row..][..each]);
            if from < cut {
                let visit = |i, bound| wave.push(Queued::new(bound, i, listed, row));
                dispatch!(self.store.shape().level, |lanes| gather(
                    lanes, bounds, from, cut, visit
                ));
            }
        }
    }

    /// Scores the wave. `leaders` mostly get in, so little is lost by scoring them in full, and
    /// for up to three rows at once, which is what there are registers for.
    fn run_wave(
        &self,
        block: &mut [Search],
        leaders: bool,
        work: &mut SearchBuffers,
    ) -> Result<()> {
        let SearchBuffers { wave, spare_wave, starts, effort, .. } = work;
        let (many, indices) = (block.len() > 1, self.shown.len());
        if wave.len() > LONG_WAVE * block.len() {
            self.score_twins(block, wave, effort);
        }
        if many && indices <= 8 * wave.len() {
            group_by_index(wave, indices, spare_wave, starts)?;
        } else if !leaders {
            // Rows share few labels, and a threshold rises soonest if the likeliest go first.
            wave.sort_unstable_by(|a, b| b.bound.total_cmp(&a.bound));
        } else if many {
            wave.sort_unstable_by_key(|queued| queued.index);
        }
        let is_live = |block: &[Search], queued: &Queued| {
            f64::from(queued.bound) >= block[queued.row as usize].top.threshold()
        };
        let mut rest = &wave[..];
        while let Some(first) = rest.first() {
            let (index, row) = (first.index as usize, first.row as usize);
            let same = rest.iter().take(if leaders { 3 } else { 1 });
            let (now, later) =
                rest.split_at(same.take_while(|one| one.index == first.index).count());
            // Thresholds only rise, so a label that is below its own can be passed over for good.
            rest = &later[later.iter().take_while(|next| !is_live(block, next)).count()..];
            if now.len() == 1 && !is_live(block, first) {
                continue;
            }
            if let Some(next) = rest.first().filter(|next| next.index != first.index) {
                self.store.prefetch(
                    next.index as usize,
                    leaders || !self.store.has_sketch(next.index as usize),
                );
            }
            if many {
                for next in rest.iter().take(now.len()) {
                    self.store.prefetch_point(&block[next.row as usize].point);
                }
            }
            match now {
                [_, b, c] => {
                    self.score_together(block, [row, b.row as usize, c.row as usize], index);
                }
                [_, b] => self.score_together(block, [row, b.row as usize], index),
                _ => self.score(&mut block[row], index, effort),
            }
        }
        wave.clear();
        Ok(())
    }

    /// Scores the labels that come after a twin, and takes them out of the wave.
    #[inline(never)]
    fn score_twins(&self, block: &mut [Search], wave: &mut Vec<Queued>, effort: &mut Effort) {
        let (stamps, labels) = (self.store.stamps(), self.shown.labels());
        let (mut met, mut row) = (Met::new(), 0);
        let mut tie: Option<Tie> = None;
        wave.retain(|queued| {
            if queued.row != row {
                (met, row, tie) = (Met::new(), queued.row, None);
            }
            let (search, index) = (&mut block[row as usize], queued.index as usize);
            if f64::from(queued.bound) < search.top.threshold() {
                return false;
            }
            let (stamp, label) = (stamps[index], &labels[index]);
            if let Some(tie) =
                tie.as_mut().filter(|it| (it.stamp, it.shows) == (stamp, label.shows))
            {
                let turn = label.key.serial.wrapping_sub(search.first_serial);
                if tie.lets_through(turn, search.top.keep()) {
                    search.top.offer(Candidate { turn, slot: label.key.slot, ..tie.candidate });
                }
                return false;
            }
            let exact =
                || self.store.moments(index, &search.point, |_| 0.0, effort, &mut search.memo);
            let Some(moments) = met.twins_moments(stamp, exact) else { return true };
            let candidate = self.offer(search, index, moments);
            if !search.bonus.is_drawn() && !search.offsets.vary() {
                tie = Some(Tie::new(stamp, label.shows, candidate));
            }
            false
        });
    }

    fn score_together<const N: usize>(&self, block: &mut [Search], rows: [usize; N], index: usize) {
        let moments = self.store.moments_together(index, rows.map(|row| &block[row].point));
        for (row, moments) in rows.into_iter().zip(moments) {
            self.offer(&mut block[row], index, moments);
        }
    }

    /// Offers a label, given its own exact moments.
    #[inline(always)]
    fn offer(&self, search: &mut Search, index: usize, moments: Moments) -> Candidate {
        let label = &self.shown.labels()[index];
        let moments = moments + search.offsets.of(self.rows, label.key.slot);
        let multiple = search.bonus.multiple(label.key.hash);
        let candidate = search.candidate(label.key, label.log_shows, multiple, moments);
        search.top.offer(candidate);
        candidate
    }

    #[inline]
    fn score(&self, search: &mut Search, index: usize, effort: &mut Effort) {
        let label = &self.shown.labels()[index];
        let offset = search.offsets.of(self.rows, label.key.slot);
        let (params, threshold) = (&search.params, search.score_floor(label.key.slot));
        let multiple = search.bonus.multiple(label.key.hash);
        // The least spread that lifts this margin to the threshold, less more than any rounding.
        let needed = |margin: f64| {
            let margin = params.margin(margin + offset.margin);
            let gap = threshold - margin - 1e-9 * (threshold.abs() + margin.abs());
            let scale = multiple.max(0.0) * params.factor_at(label.log_shows);
            if gap > 0.0 {
                (gap / scale).powi(2) * (1.0 - 1e-6) - offset.spread - 1e-290
            } else {
                0.0
            }
        };
        if let Some(moments) =
            self.store.moments(index, &search.point, needed, effort, &mut search.memo)
        {
            search.top.offer(search.candidate(
                label.key,
                label.log_shows,
                multiple,
                moments + offset,
            ));
        }
    }
}
