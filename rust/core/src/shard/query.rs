//! What a driver asks of every shard, and what a shard answers.

use std::sync::Arc;

use super::wire::message;
use crate::base::codec::{Kind, Reader, Writer};
use crate::base::{Error, Result};
use crate::catalogue::{MAX_LABELS, Slot};
use crate::model::search::{Bonus, Candidate, Draws, Filter, Search};
use crate::model::{Lookup, Shape};
use crate::rule::{Moments, WidthParams};
use crate::scaling::Scaled;

const QUERY: Kind = message(*b"SHORTQRY");
pub(super) const ANSWER: Kind = message(*b"SHORTANS");

pub(super) enum Query {
    /// The candidates that could enter some searches' tops.
    Candidates { searches: Vec<Search>, threads: usize },
    /// The owner of a [`Lookup`].
    Moments { rows: Vec<Scaled>, slots: Option<Vec<Slot>>, spreads: bool },
}

pub(super) fn for_candidates(searches: &[Search], threads: usize) -> Result<Vec<u8>> {
    QUERY.bytes(|out| {
        out.bool(true);
        out.size(threads);
        let mut last = &Filter::Any;
        out.list(searches.iter(), |out, search| {
            out.scaled(&search.row);
            write_bonus(search.bonus, out);
            write_params(&search.params, out);
            write_filter(&search.filter, std::mem::replace(&mut last, &search.filter), out);
            out.u64(search.first_serial);
            out.size(search.top.keep());
            out.f64(search.top.threshold());
        });
        Ok(())
    })
}

pub(super) fn for_moments(Lookup { rows, slots, spreads }: Lookup) -> Result<Vec<u8>> {
    QUERY.bytes(|out| {
        out.bool(false);
        out.list(rows.iter(), Writer::scaled);
        out.option(slots, |out, slots| out.list(slots.iter().copied(), Writer::u32));
        out.bool(spreads);
        Ok(())
    })
}

impl Query {
    pub fn read(bytes: &[u8], shape: &Shape) -> Result<Self> {
        let mut from = Reader::new(QUERY, bytes)?;
        let query = if from.bool()? {
            let (threads, mut filter) = (from.size()?, Filter::Any);
            let searches = from.list(66, |from| read_search(from, shape, &mut filter))?;
            Self::Candidates { searches, threads }
        } else {
            let rows = from.list(8, |from| from.scaled(shape.features))?;
            let slots = from.option(|from| from.list(4, Reader::slot))?;
            Self::Moments { rows, slots, spreads: from.bool()? }
        };
        from.finish().map(|()| query)
    }
}

fn read_search(from: &mut Reader, shape: &Shape, filter: &mut Filter) -> Result<Search> {
    let mut search = Search { row: from.scaled(shape.features)?, ..Search::default() };
    shape.prepare(&search.row, &mut search.point)?;
    (search.bonus, search.params) = (read_bonus(from)?, read_params(from)?);
    *filter = read_filter(from, filter)?;
    (search.filter, search.first_serial) = (filter.clone(), from.u64()?);
    search.top.reset(from.size()?, from.any_f64()?);
    Ok(search)
}

pub(super) fn write_candidates(candidates: &[Candidate], out: &mut Writer) {
    out.list(candidates.iter(), |out, candidate| {
        out.u32(candidate.slot);
        out.u64(candidate.turn);
        for value in [candidate.score, candidate.margin, candidate.width] {
            out.f64(value);
        }
    });
}

/// Offers each search its candidates in an answer.
pub(super) fn read_candidates(answer: &[u8], searches: &mut [Search]) -> Result<()> {
    let mut from = Reader::new(ANSWER, answer)?;
    for search in searches {
        for _ in 0..from.count(36)? {
            let (slot, turn) = (from.slot()?, from.u64()?);
            let [score, margin, width] = [from.any_f64()?, from.any_f64()?, from.any_f64()?];
            search.top.offer(Candidate { score, turn, margin, width, slot });
        }
    }
    from.finish()
}

/// An answer with moments lists its labels, and then has this for each of them, row by row.
pub(super) fn write_moments(moments: Moments, spreads: bool, out: &mut Writer) {
    out.f64(moments.margin);
    if spreads {
        out.f64(moments.spread);
    }
}

pub(super) fn read_moments(
    answer: &[u8],
    lookup: Lookup,
    visit: &mut dyn FnMut(usize, Slot, Moments),
) -> Result<()> {
    let mut from = Reader::new(ANSWER, answer)?;
    let slots = from.list(4, Reader::slot)?;
    for row in 0..lookup.rows.len() {
        for &slot in &slots {
            let margin = from.any_f64()?;
            let spread = if lookup.spreads { from.any_f64()? } else { 0.0 };
            visit(row, slot, Moments { margin, spread });
        }
    }
    from.finish()
}

fn write_bonus(bonus: Bonus, out: &mut Writer) {
    match bonus {
        Bonus::Width => out.u8(0),
        Bonus::None => out.u8(1),
        Bonus::Drawn(draws) => {
            out.u8(2);
            out.u64(draws.stream());
        }
    }
}

fn read_bonus(from: &mut Reader) -> Result<Bonus> {
    match from.u8()? {
        0 => Ok(Bonus::Width),
        1 => Ok(Bonus::None),
        2 => Ok(Bonus::Drawn(Draws::of_stream(from.u64()?))),
        _ => Err(from.damaged("a way of exploring is of no known kind")),
    }
}

fn write_params(
    &WidthParams { radius, factor, cap, log_mean_shows }: &WidthParams,
    out: &mut Writer,
) {
    for value in [radius, factor, cap, log_mean_shows] {
        out.f64(value);
    }
}

fn read_params(from: &mut Reader) -> Result<WidthParams> {
    let mut next = || from.any_f64();
    Ok(WidthParams { radius: next()?, factor: next()?, cap: next()?, log_mean_shows: next()? })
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
