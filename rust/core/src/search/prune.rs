//! The search among seated labels.
//!
//! It scores the labels with the highest bounds, which sets a threshold, and then the others whose
//! bounds reach it. For a block of rows each wave goes label by label, so that a covariance is
//! fetched once for all the rows that need it.

use super::wave::{OUT, Prospect, gather, group_by_seat, leading_bound};
use super::{Bonus, Effort, Filter, Search};
use crate::catalogue::Slot;
use crate::model::Model;
use crate::rule::boost;
use crate::simd::{Lanes, dispatch};
use crate::store::{self, LANES, Point, ROWS_IN_A_PASS, round_up};

/// Listed labels lie anywhere in memory, and are asked for this far ahead.
const AHEAD: usize = 12;

/// Buffers that outlive a search, so that the next allocates nothing.
#[derive(Default)]
pub(crate) struct Workspace {
    pub store: store::Scratch,
    pub effort: Effort,
    /// For each row of a block, a bound for each seat or for each of `listed`.
    bounds: Vec<f32>,
    listed: Vec<u32>,
    spare: Vec<f32>,
    cuts: Vec<f32>,
    wave: Vec<Prospect>,
    spare_wave: Vec<Prospect>,
    starts: Vec<u32>,
}

/// A value above [`OUT`] that the bound of every label that can still enter reaches.
#[inline(always)]
fn reach(search: &Search) -> f32 {
    -round_up(-search.top.threshold()).min(f32::MAX)
}

impl Model {
    /// Offers each search every seated label that could enter its top.
    pub fn search(&self, block: &mut [Search], work: &mut Workspace) {
        if self.roster.occupied() == 0 {
            return;
        }
        // An exact margin costs several times what a narrow one does.
        let is_short = |slots: &[Slot]| 8 * slots.len() < self.roster.len();
        let short_list = |search: &Search| match &search.filter {
            Filter::Only(slots) if is_short(slots) => Some(slots.clone()),
            _ => None,
        };
        work.cuts.clear();
        work.listed.clear();
        match block.iter().find_map(short_list) {
            Some(_) if block.len() > 1 => {
                return block.chunks_mut(1).for_each(|one| self.search(one, work));
            }
            Some(slots) => {
                self.bound_listed(&block[0], &slots, work);
                self.gather_leaders(&block[0], work.bounds.len(), work);
            }
            None => {
                let each = self.roster.len().next_multiple_of(LANES);
                work.bounds.resize(each * block.len(), 0.0);
                // A few rows at a time, whose bounds are still in the cache when they are read.
                for few in block.chunks(ROWS_IN_A_PASS) {
                    self.bound_all(few, each, work);
                    for search in few {
                        self.gather_leaders(search, each, work);
                    }
                }
            }
        }
        self.run_wave(block, true, work);
        self.gather_rest(block, work);
        self.run_wave(block, false, work);
    }

    fn bound_listed(&self, search: &Search, slots: &[Slot], work: &mut Workspace) {
        let Workspace { bounds, listed, effort, .. } = work;
        listed.extend(slots.iter().filter_map(|&slot| Some(self.roster.seat(slot)? as u32)));
        let members = self.roster.members();
        dispatch!(self.store.level(), |lanes| {
            for &seat in &*listed {
                lanes.prefetch(&members[seat as usize]);
                lanes.prefetch(&members[seat as usize].age);
                self.store.expect_place(lanes, seat as usize);
            }
        });
        listed.iter().take(AHEAD).for_each(|&seat| self.store.expect(seat as usize, false));
        bounds.clear();
        for (i, &seat) in listed.iter().enumerate() {
            if let Some(&ahead) = listed.get(i + AHEAD) {
                self.store.expect(ahead as usize, false);
            }
            let member = &members[seat as usize];
            let moments = self.store.ceiling(seat as usize, &search.point, effort);
            let multiple = search.bonus.ceiling(member.tag.key).into();
            let most = search.candidate(member.tag, member.age, multiple, moments);
            bounds.push(round_up(most.score + 1e-9 * most.width));
        }
        bounds.resize(listed.len().next_multiple_of(LANES), OUT);
    }

    /// Bounds every seat for the rows that are next to get their cuts.
    fn bound_all(&self, block: &[Search], each: usize, work: &mut Workspace) {
        let Workspace { bounds, spare, store, effort, cuts, .. } = work;
        let (seats, gauge) = (self.roster.len(), &block[0].gauge);
        let bounds = &mut bounds[each * cuts.len()..][..each * block.len()];
        for (search, scales) in block.iter().zip(bounds.chunks_mut(each)) {
            self.write_scales(search, scales);
        }
        let points: [&Point; ROWS_IN_A_PASS] =
            std::array::from_fn(|i| &block[i % block.len()].point);
        self.store.bound_all(&points[..block.len()], gauge, bounds, store, effort);
        for (search, bounds) in block.iter().zip(bounds.chunks_mut(each)) {
            bounds[seats..].fill(OUT);
            self.roster.vacant().iter().for_each(|&seat| bounds[seat as usize] = OUT);
            let seat_of = |slot: &Slot| self.roster.seat(*slot);
            match &search.filter {
                Filter::Any => {}
                Filter::Except(slots) => {
                    slots.iter().filter_map(seat_of).for_each(|s| bounds[s] = OUT);
                }
                Filter::Only(slots) => {
                    spare.clear();
                    spare.extend_from_slice(bounds);
                    bounds.fill(OUT);
                    slots.iter().filter_map(seat_of).for_each(|seat| bounds[seat] = spare[seat]);
                }
            }
        }
    }

    /// For each seat, at least the multiple of its unboosted width that is added to its margin.
    fn write_scales(&self, search: &Search, scales: &mut [f32]) {
        let crowd = search.gauge.crowd as f32;
        match search.bonus {
            Bonus::Width if crowd > 0.0 => dispatch!(self.store.level(), |_| {
                for (scale, &age) in scales.iter_mut().zip(self.roster.ages()) {
                    *scale = boost(crowd.into(), age.into()) as f32;
                }
            }),
            Bonus::Drawn(draws) => {
                for (scale, member) in scales.iter_mut().zip(self.roster.members()) {
                    *scale = draws.ceiling(member.tag.key);
                }
            }
            alike => scales.fill(alike.ceiling(0)),
        }
    }

    /// Adds the next row's highest bounds to the wave, and notes the cut that they reach.
    fn gather_leaders(&self, search: &Search, each: usize, work: &mut Workspace) {
        let Workspace { bounds, listed, spare, cuts, wave, .. } = work;
        let (row, bounds) = (cuts.len(), &bounds[each * cuts.len()..][..each]);
        dispatch!(self.store.level(), |lanes| {
            let cut = leading_bound(bounds, search.top.keep(), spare).max(reach(search));
            cuts.push(cut);
            gather(lanes, bounds, cut, f32::NAN, |i, bound| {
                wave.push(Prospect::new(bound, i, listed, row));
            });
        });
    }

    /// Adds the bounds that were below their row's cut and still reach its threshold.
    fn gather_rest(&self, block: &[Search], work: &mut Workspace) {
        let Workspace { bounds, listed, cuts, wave, .. } = work;
        let each = bounds.len() / block.len();
        for (row, (search, &cut)) in block.iter().zip(&*cuts).enumerate() {
            let (from, bounds) = (reach(search), &bounds[each * row..][..each]);
            if from < cut {
                let visit = |i, bound| wave.push(Prospect::new(bound, i, listed, row));
                dispatch!(self.store.level(), |lanes| gather(lanes, bounds, from, cut, visit));
            }
        }
    }

    /// Scores the wave. `leaders` mostly get in, so little is lost by scoring them in full, and
    /// for up to three rows at once, which is what there are registers for.
    fn run_wave(&self, block: &mut [Search], leaders: bool, work: &mut Workspace) {
        let Workspace { wave, spare_wave, starts, effort, .. } = work;
        let (many, seats) = (block.len() > 1, self.roster.len());
        if many && seats <= 8 * wave.len() {
            group_by_seat(wave, seats, spare_wave, starts);
        } else if !leaders {
            // Rows share few labels, and a threshold rises soonest if the likeliest go first.
            wave.sort_unstable_by(|a, b| b.bound.total_cmp(&a.bound));
        } else if many {
            wave.sort_unstable_by_key(|prospect| prospect.seat);
        }
        let is_live = |block: &[Search], prospect: &Prospect| {
            f64::from(prospect.bound) >= block[prospect.row as usize].top.threshold()
        };
        let mut rest = &wave[..];
        while let Some(first) = rest.first() {
            let (seat, row) = (first.seat as usize, first.row as usize);
            let same = rest.iter().take(if leaders { 3 } else { 1 });
            let (now, later) = rest.split_at(same.take_while(|one| one.seat == first.seat).count());
            // Thresholds only rise, so a prospect that is below its own can be passed over for good.
            rest = &later[later.iter().take_while(|next| !is_live(block, next)).count()..];
            if now.len() == 1 && !is_live(block, first) {
                continue;
            }
            if let Some(next) = rest.first().filter(|next| next.seat != first.seat) {
                self.store.expect(
                    next.seat as usize,
                    leaders || !self.store.has_sketch(next.seat as usize),
                );
            }
            if many {
                for next in rest.iter().take(now.len()) {
                    self.store.expect_point(&block[next.row as usize].point);
                }
            }
            match now {
                [_, b, c] => {
                    self.score_together(block, [row, b.row as usize, c.row as usize], seat);
                }
                [_, b] => self.score_together(block, [row, b.row as usize], seat),
                _ => self.score(&mut block[row], seat, effort),
            }
        }
        wave.clear();
    }

    fn score_together<const N: usize>(&self, block: &mut [Search], rows: [usize; N], seat: usize) {
        let member = &self.roster.members()[seat];
        let moments = self.store.moments_together(seat, rows.map(|row| &block[row].point));
        for (row, moments) in rows.into_iter().zip(moments) {
            let search = &mut block[row];
            let multiple = search.bonus.multiple(member.tag.key);
            search.top.offer(search.candidate(member.tag, member.age, multiple, moments));
        }
    }

    #[inline]
    fn score(&self, search: &mut Search, seat: usize, effort: &mut Effort) {
        let member = &self.roster.members()[seat];
        let (gauge, threshold) = (&search.gauge, search.top.threshold());
        let multiple = search.bonus.multiple(member.tag.key);
        // The least spread that lifts this margin to the threshold, less more than any rounding.
        let needed = |margin: f64| {
            let margin = gauge.margin(margin);
            let gap = threshold - margin - 1e-9 * (threshold.abs() + margin.abs());
            let scale = multiple.max(0.0) * gauge.factor_at(member.age);
            if gap > 0.0 { (gap / scale).powi(2) * (1.0 - 1e-6) - 1e-290 } else { 0.0 }
        };
        if let Some(moments) = self.store.moments(seat, &search.point, needed, effort) {
            search.top.offer(search.candidate(member.tag, member.age, multiple, moments));
        }
    }
}
