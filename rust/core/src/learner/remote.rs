//! A driver's reads: it scales the rows, asks its shards, and merges their answers with the labels
//! that were never shown, which are on no shard.

use std::ops::Range;

use super::select::Block;
use super::{Batch, Learner, Quantity, Request};
use crate::input::{Matrix, Row};
use crate::search::Filter;
use crate::shard::{Relay, question};
use crate::slate::{Pick, Ragged};
use crate::store::Point;
use crate::{Result, Watch};

/// A question has at most this many rows, and with its answers about this many numbers.
const QUESTION_ROWS: usize = 4096;
const QUESTION_NUMBERS: usize = 1 << 22;

impl Learner {
    /// The rows to ask about at a time, if each brings back so many numbers.
    fn spans(&self, rows: &Matrix, answers: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let held = if self.is_diagonal() { rows.mean_stored() } else { self.features.width() };
        let (count, size) = (rows.rows(), QUESTION_NUMBERS / (1 + 4 * held + answers));
        let size = size.clamp(1, QUESTION_ROWS);
        (0..count).step_by(size).map(move |start| start..count.min(start + size))
    }

    pub(super) fn ask_many(
        &self,
        relay: &Relay,
        rows: &Matrix,
        batch: &Batch,
        shared: Option<&Filter>,
        watch: &mut Watch,
    ) -> Result<Ragged<Pick>> {
        let request = Request { explore: batch.explore, seed: batch.seed, ..Request::default() };
        let (mut block, mut slates) = (Block::default(), Ragged::default());
        let (threads, work) = (batch.threads.unwrap_or(1), self.row_work(rows, batch));
        for span in self.spans(rows, 0) {
            watch.spend(span.len().saturating_mul(work))?;
            self.enlist_rows(rows, span.clone(), batch, shared, &mut block)?;
            slates.append(self.ask_slates(relay, &mut block, &request, span.start, threads)?)?;
        }
        Ok(slates)
    }

    /// The slates of a block whose rows are numbered from `start`. Those whose length is not
    /// decided by the first answers ask again together.
    #[inline(never)]
    pub(super) fn ask_slates(
        &self,
        relay: &Relay,
        block: &mut Block,
        request: &Request,
        start: usize,
        threads: usize,
    ) -> Result<Ragged<Pick>> {
        let mut found = vec![Vec::new(); block.firsts.len()];
        let mut open: Vec<usize> = (0..found.len()).collect();
        let offer_fresh = |block: &mut Block, open: &[usize]| {
            for &i in open {
                block.searches[i].offer_fresh(&self.model, &self.catalogue, block.firsts[i]);
            }
        };
        while !open.is_empty() {
            if self.fresh_go_first() {
                offer_fresh(block, &open);
            }
            let searches = open.iter().map(|&i| (start + i, &block.searches[i]));
            for answer in (relay.crew.ask)(&question::for_candidates(searches, request, threads)?)?
            {
                question::read_candidates(&answer, open.len(), |asked, candidate| {
                    block.searches[open[asked]].top.offer(candidate);
                })?;
            }
            if !self.fresh_go_first() {
                offer_fresh(block, &open);
            }
            open.retain(|&i| {
                let settled = self.settle(block, i);
                if settled {
                    found[i].extend(self.picks(block));
                }
                !settled
            });
        }
        let mut slates = Ragged::default();
        found.into_iter().try_for_each(|picks| slates.push(picks.into_iter()))?;
        Ok(slates)
    }

    /// Fills `values`, which is empty and has room, as [`evaluate`](Self::evaluate) does.
    pub(super) fn ask_values(
        &self,
        relay: &Relay,
        rows: &Matrix,
        quantity: Quantity,
        mut values: Vec<f64>,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let (labels, gauge, mut row) = (self.catalogue.len(), self.gauge(), Row::default());
        for span in self.spans(rows, labels) {
            let mut points: Vec<Point> = span.clone().map(|_| Point::default()).collect();
            for (i, point) in span.clone().zip(&mut points) {
                rows.read(i, &mut row)
                    .and_then(|()| self.scale(&row, &mut point.scaled))
                    .map_err(|error| error.in_row(i))?;
                self.model.store.prepare(point);
                values.resize((i + 1) * labels, quantity.of(&self.model, None, point, &gauge));
            }
            for answer in (relay.crew.ask)(&question::for_values(&points, quantity, &gauge)?)? {
                question::read_values(&answer, points.len(), |i, slot, value| {
                    let position = self.catalogue.position(slot) as usize;
                    values[(span.start + i) * labels + position] = value;
                })?;
            }
            watch.spend(span.len() * labels)?;
        }
        Ok(values)
    }
}
