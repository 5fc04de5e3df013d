//! What a driver asks of every shard, and what a shard answers.

use std::sync::Arc;

use super::rules::Tables;
use super::wire::message;
use crate::base::codec::{Kind, Reader, Writer};
use crate::base::{Error, Result};
use crate::catalogue::{MAX_LABELS, Slot};
use crate::model::search::{Bonus, Candidate, Draws, Filter, Search};
use crate::model::{Lookup, Model, Offsets};
use crate::rule::{Moments, WidthParams};
use crate::scaling::Scaled;

const QUERY: Kind = message(*b"SHORTQRY");
pub(super) const ANSWER: Kind = message(*b"SHORTANS");

pub(super) enum Query {
    /// The candidates that could enter some searches' tops.
    Candidates { searches: Vec<Search>, threads: usize },
    /// The owner of a [`Lookup`].
    Moments { rows: Vec<Scaled>, slots: Option<Vec<Slot>>, spreads: bool },
    /// One label's own weights.
    Weights(Slot),
}

pub(super) fn for_candidates(searches: &[Search], threads: usize) -> Result<Vec<u8>> {
    QUERY.bytes(|out| {
        out.u8(1);
        out.size(threads);
        let (mut last, mut before) = (&Filter::Any, None);
        out.list(searches.iter(), |out, search| {
            out.scaled(&search.row);
            write_offsets(&search.offsets, out);
            write_bonus(search.bonus, out);
            write_params(&search.params, out);
            write_filter(&search.filter, std::mem::replace(&mut last, &search.filter), out);
            out.u64(search.first_serial);
            super::rules::write(search, before.replace(search), out);
            out.size(search.top.keep());
            out.f64(search.top.threshold());
        });
        Ok(())
    })
}

pub(super) fn for_moments(Lookup { rows, slots, spreads }: Lookup) -> Result<Vec<u8>> {
    QUERY.bytes(|out| {
        out.u8(0);
        out.list(rows.iter(), Writer::scaled);
        out.option(slots, |out, slots| out.list(slots.iter().copied(), Writer::u32));
        out.bool(spreads);
        Ok(())
    })
}

pub(super) fn for_weights(slot: Slot) -> Result<Vec<u8>> {
    QUERY.bytes(|out| {
        out.u8(2);
        out.u32(slot);
        Ok(())
    })
}

pub(super) fn write_weights(weights: &[(u32, f64)], out: &mut Writer) {
    out.list(weights.iter(), |out, &(column, weight)| {
        out.u32(column);
        out.f64(weight);
    });
}

pub(super) fn read_weights(answer: &[u8], features: usize) -> Result<Vec<(u32, f64)>> {
    let (mut from, mut next) = (Reader::new(ANSWER, answer)?, 0);
    let weights = from.list(12, |from| Ok((from.ascending(&mut next, features)?, from.f64()?)))?;
    from.finish().map(|()| weights)
}

impl Query {
    pub fn read(bytes: &[u8], model: &Model) -> Result<Self> {
        let (mut from, shape) = (Reader::new(QUERY, bytes)?, model.shape());
        let kind = from.u8()?;
        let query = if kind == 2 {
            Self::Weights(from.slot()?)
        } else if kind == 1 {
            let (threads, mut filter) = (from.size()?, Filter::Any);
            let mut tables = Tables::default();
            let searches =
                from.list(66, |from| read_search(from, model, &mut filter, &mut tables))?;
            Self::Candidates { searches, threads }
        } else {
            let rows = from.list(8, |from| from.scaled(shape.features))?;
            let slots = from.option(|from| from.list(4, Reader::slot))?;
            Self::Moments { rows, slots, spreads: from.bool()? }
        };
        from.finish().map(|()| query)
    }
}

fn read_search(
    from: &mut Reader,
    model: &Model,
    filter: &mut Filter,
    tables: &mut Tables,
) -> Result<Search> {
    let shape = model.shape();
    let mut search = Search { row: from.scaled(shape.features)?, ..Search::default() };
    shape.prepare(&search.row, &mut search.point)?;
    read_offsets(from, model, &mut search.offsets)?;
    (search.bonus, search.params) = (read_bonus(from)?, read_params(from)?);
    *filter = read_filter(from, filter)?;
    (search.filter, search.first_serial) = (filter.clone(), from.u64()?);
    super::rules::read(from, model.rule, tables, &mut search)?;
    search.top.reset(from.size()?, from.any_f64()?);
    Ok(search)
}

pub(super) fn write_candidates(candidates: &[Candidate], out: &mut Writer) {
    out.list(candidates.iter(), |out, candidate| {
        out.u32(candidate.slot);
        out.u64(candidate.turn);
        for value in [candidate.rank, candidate.score, candidate.margin, candidate.width] {
            out.f64(value);
        }
    });
}

/// Offers each search its candidates in an answer.
pub(super) fn read_candidates(answer: &[u8], searches: &mut [Search]) -> Result<()> {
    let mut from = Reader::new(ANSWER, answer)?;
    for search in searches {
        for _ in 0..from.count(44)? {
            let (slot, turn) = (from.slot()?, from.u64()?);
            let [rank, score, margin, width] =
                [from.any_f64()?, from.any_f64()?, from.any_f64()?, from.any_f64()?];
            search.top.offer(Candidate { rank, score, turn, margin, width, slot });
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
        Bonus::Drawn(draws) | Bonus::DrawnAbove(draws) => {
            out.u8(2 + u8::from(matches!(bonus, Bonus::DrawnAbove(_))));
            out.u64(draws.stream());
        }
    }
}

fn read_bonus(from: &mut Reader) -> Result<Bonus> {
    match from.u8()? {
        0 => Ok(Bonus::Width),
        1 => Ok(Bonus::None),
        2 => Ok(Bonus::Drawn(Draws::of_stream(from.u64()?))),
        3 => Ok(Bonus::DrawnAbove(Draws::of_stream(from.u64()?))),
        _ => Err(from.damaged("a way of exploring is of no known kind")),
    }
}

fn write_offsets(offsets: &Offsets, out: &mut Writer) {
    write_moments(offsets.base, true, out);
    for part in [&offsets.weights, &offsets.variances] {
        for &value in part {
            out.f64(value);
        }
    }
    out.option(offsets.pairs.as_ref(), |out, pairs| {
        out.list(pairs.iter(), |out, &(slot, moments)| {
            out.u32(slot);
            write_moments(moments, true, out);
        });
    });
}

fn read_offsets(from: &mut Reader, model: &Model, offsets: &mut Offsets) -> Result<()> {
    let moments =
        |from: &mut Reader| Ok(Moments { margin: from.any_f64()?, spread: from.any_f64()? });
    offsets.base = moments(from)?;
    for part in [&mut offsets.weights, &mut offsets.variances] {
        *part = (0..model.label_features()).map(|_| from.any_f64()).collect::<Result<_>>()?;
    }
    offsets.pairs = from.option(|from| from.list(20, |from| Ok((from.slot()?, moments(from)?))))?;
    offsets.finish(model.rows.as_deref())
}

fn write_params(params: &WidthParams, out: &mut Writer) {
    let WidthParams { radius, factor, growth, cap, log_mean_shows, log_horizon } = *params;
    for value in [radius, factor, growth, cap, log_mean_shows, log_horizon] {
        out.f64(value);
    }
}

fn read_params(from: &mut Reader) -> Result<WidthParams> {
    let mut next = || from.any_f64();
    let (radius, factor, growth, cap) = (next()?, next()?, next()?, next()?);
    Ok(WidthParams { radius, factor, growth, cap, log_mean_shows: next()?, log_horizon: next()? })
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
