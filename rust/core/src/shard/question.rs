//! What a driver asks of every shard, and how a shard answers.

use std::sync::Arc;
use std::thread;

use super::Shard;
use super::wire::message;
use crate::catalogue::{MAX_LABELS, Slot};
use crate::format::{Kind, Reader, Writer};
use crate::learner::{Quantity, Request, bonus};
use crate::rule::Gauge;
use crate::search::{Candidate, Filter, Search, Workspace};
use crate::store::Point;
use crate::{Error, Result};

const QUESTION: Kind = message(*b"SHORTQST");
const ANSWER: Kind = message(*b"SHORTANS");
const QUANTITIES: [Quantity; 3] = [Quantity::Margin, Quantity::Width, Quantity::Probability];

/// Asks for the candidates that could enter some searches' tops. Each search comes with its row's
/// number in the batch, on which its draws depend.
pub(crate) fn for_candidates<'a>(
    searches: impl ExactSizeIterator<Item = (usize, &'a Search)>,
    request: &Request,
    threads: usize,
) -> Result<Vec<u8>> {
    QUESTION.bytes(|out| {
        out.bool(true);
        out.size(threads);
        out.text(request.explore.name());
        out.u64(request.seed);
        out.size(searches.len());
        let mut last = &Filter::Any;
        for (row, search) in searches {
            out.size(row);
            out.scaled(&search.point.scaled);
            write_gauge(&search.gauge, out);
            write_filter(&search.filter, std::mem::replace(&mut last, &search.filter), out);
            out.u64(search.first_stamp);
            out.size(search.top.keep());
            out.f64(search.top.threshold());
            out.pause()?;
        }
        Ok(())
    })
}

/// Visits each candidate in an answer, with the number of its search among those asked.
pub(crate) fn read_candidates(
    answer: &[u8],
    asked: usize,
    mut visit: impl FnMut(usize, Candidate),
) -> Result<()> {
    let mut from = Reader::new(ANSWER, answer)?;
    for search in 0..asked {
        for _ in 0..from.count(36)? {
            let (slot, turn) = (from.slot()?, from.u64()?);
            let [score, margin, width] = [from.any_f64()?, from.any_f64()?, from.any_f64()?];
            visit(search, Candidate { score, turn, margin, width, slot });
        }
    }
    from.finish()
}

/// Asks for a quantity of every label, at each point.
pub(crate) fn for_values(points: &[Point], quantity: Quantity, gauge: &Gauge) -> Result<Vec<u8>> {
    QUESTION.bytes(|out| {
        out.bool(false);
        out.size(QUANTITIES.iter().take_while(|&&other| other != quantity).count());
        write_gauge(gauge, out);
        out.list(points.iter(), |out, point| out.scaled(&point.scaled));
        Ok(())
    })
}

/// Visits each value in an answer, with the number of its point among those asked, and its label.
pub(crate) fn read_values(
    answer: &[u8],
    asked: usize,
    mut visit: impl FnMut(usize, Slot, f64),
) -> Result<()> {
    let mut from = Reader::new(ANSWER, answer)?;
    let slots = from.list(4, Reader::slot)?;
    for point in 0..asked {
        for &slot in &slots {
            visit(point, slot, from.any_f64()?);
        }
    }
    from.finish()
}

impl Shard {
    /// Nothing changes.
    pub fn answer(&self, question: &[u8]) -> Result<Vec<u8>> {
        let mut from = Reader::new(QUESTION, question)?;
        let answer = ANSWER.bytes(|out| {
            if from.bool()? { self.candidates(&mut from, out) } else { self.values(&mut from, out) }
        })?;
        from.finish()?;
        Ok(answer)
    }

    fn candidates(&self, from: &mut Reader, out: &mut Writer) -> Result<()> {
        let (threads, explore, seed) = (from.size()?, from.word()?, from.u64()?);
        let mut filter = Filter::Any;
        let mut searches = from.list(73, |from| {
            let mut search =
                Search { bonus: bonus(explore, seed, from.size()?), ..Search::default() };
            self.read_point(from, &mut search.point)?;
            search.gauge = read_gauge(from)?;
            filter = read_filter(from, &filter)?;
            (search.filter, search.first_stamp) = (filter.clone(), from.u64()?);
            search.top.reset(from.size()?, from.any_f64()?);
            Ok(search)
        })?;
        self.search(&mut searches, threads);
        let mut best = Vec::new();
        for search in &mut searches {
            search.top.drain_into(&mut best);
            out.list(best.iter(), |out, candidate| {
                out.u32(candidate.slot);
                out.u64(candidate.turn);
                for value in [candidate.score, candidate.margin, candidate.width] {
                    out.f64(value);
                }
            });
            out.pause()?;
        }
        Ok(())
    }

    fn search(&self, searches: &mut [Search], threads: usize) {
        let threads = threads.clamp(1, searches.len().clamp(1, 256));
        let size = self.model.block_rows().min(searches.len().div_ceil(threads)).max(1);
        let blocks = std::sync::Mutex::new(searches.chunks_mut(size));
        let run = || {
            let mut work = Workspace::default();
            while let Some(block) = blocks.lock().ok().and_then(|mut blocks| blocks.next()) {
                self.model.search(block, &mut work);
            }
        };
        thread::scope(|scope| {
            // Where the system refuses a thread, the others do its share.
            (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, run)));
            run();
        });
    }

    fn values(&self, from: &mut Reader, out: &mut Writer) -> Result<()> {
        let quantity = QUANTITIES[from.size()?.min(2)];
        let (gauge, roster, mut point) = (read_gauge(from)?, &self.model.roster, Point::default());
        let seats: Vec<usize> = (0..roster.len()).filter(|&seat| !roster.is_vacant(seat)).collect();
        out.list(seats.iter(), |out, &seat| out.u32(roster.members()[seat].tag.slot));
        for _ in 0..from.count(8)? {
            self.read_point(from, &mut point)?;
            for &seat in &seats {
                out.f64(quantity.of(&self.model, Some(seat), &point, &gauge));
            }
            out.pause()?;
        }
        Ok(())
    }

    fn read_point(&self, from: &mut Reader, point: &mut Point) -> Result<()> {
        from.scaled_into(self.features, &mut point.scaled)?;
        self.model.store.prepare(point);
        Ok(())
    }
}

fn write_gauge(&Gauge { radius, factor, cap, crowd }: &Gauge, out: &mut Writer) {
    for value in [radius, factor, cap, crowd] {
        out.f64(value);
    }
}

fn read_gauge(from: &mut Reader) -> Result<Gauge> {
    let mut next = || from.any_f64();
    Ok(Gauge { radius: next()?, factor: next()?, cap: next()?, crowd: next()? })
}

/// A filter that all rows share is written once.
fn write_filter(filter: &Filter, last: &Filter, out: &mut Writer) {
    match (filter, last) {
        (Filter::Any, _) => out.u8(0),
        (Filter::Only(a), Filter::Only(b)) | (Filter::Except(a), Filter::Except(b))
            if Arc::ptr_eq(a, b) =>
        {
            out.u8(1);
        }
        (Filter::Only(slots) | Filter::Except(slots), _) => {
            out.u8(2 + u8::from(matches!(filter, Filter::Except(_))));
            out.list(slots.iter().copied(), Writer::u32);
        }
    }
}

fn read_filter(from: &mut Reader, last: &Filter) -> Result<Filter> {
    let slots = |from: &mut Reader| {
        let mut next = 0;
        Ok::<_, Error>(from.list(4, |from| from.ascending(&mut next, MAX_LABELS))?.into())
    };
    match from.u8()? {
        0 => Ok(Filter::Any),
        1 => Ok(last.clone()),
        2 => Ok(Filter::Only(slots(from)?)),
        3 => Ok(Filter::Except(slots(from)?)),
        _ => Err(from.damaged("a filter is of no known kind")),
    }
}
