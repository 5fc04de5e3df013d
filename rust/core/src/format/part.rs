//! One shard's weights and covariances, laid out in `docs/scaling.md`.
//!
//! A part is a run of small pieces, each in its own envelope, so that a reader can pick its labels
//! from any number of parts while it holds one piece.

use super::model::{read_cell, read_state, state_numbers, write_cell, write_state};
use super::{Kind, Reader, Sink, Writer};
use crate::model::Model;
use crate::shard::{Pieces, Place};
use crate::store::Store;
use crate::store::diagonal::Cell;
use crate::{Error, Result, Watch};

const PIECE: Kind = Kind { magic: *b"SHORTPRT", version: 1, name: "part of a sharded model" };
const PIECE_BYTES: usize = 1 << 21;
const CELL_BYTES: usize = 24;

/// What a piece holds. A part has its labels, then any cells of a diagonal store, then its end.
const LABELS: u8 = 0;
const CELLS: u8 = 1;
const END: u8 = 2;

/// Passes each piece to `sink`. `seats` are the labels' positions, ascending, and their seats.
pub(crate) fn write(
    model: &Model,
    d: usize,
    token: u64,
    part: usize,
    seats: &[(u32, usize)],
    sink: Sink,
) -> Result<()> {
    let mut number = 0;
    let mut piece = |content: u8, fill: &dyn Fn(&mut Writer)| {
        sink(&PIECE.bytes(|out| {
            out.u64(token);
            out.u32(part as u32);
            out.u32(number);
            out.u8(content);
            fill(out);
            Ok(())
        })?)?;
        number += 1;
        Ok::<_, Error>(())
    };
    for some in seats.chunks(PIECE_BYTES.div_ceil(4 + 8 * state_numbers(model, d))) {
        piece(LABELS, &|out| {
            out.list(some.iter(), |out, &(position, seat)| {
                out.u32(position);
                write_state(model, seat, d, out);
            });
        })?;
    }
    if let Store::Diagonal(diagonal) = &model.store {
        let mut positions = vec![None; model.roster.len()];
        for &(position, seat) in seats {
            positions[seat] = Some(position);
        }
        let mut cells = diagonal.features().into_iter().flat_map(|feature| {
            let held = |(seat, cell): (usize, Cell)| Some((feature, positions[seat]?, cell));
            let mut column: Vec<_> = diagonal.cells(feature).filter_map(held).collect();
            column.sort_unstable_by_key(|cell| cell.1);
            column
        });
        loop {
            let some: Vec<_> = cells.by_ref().take(PIECE_BYTES / CELL_BYTES).collect();
            if some.is_empty() {
                break;
            }
            piece(CELLS, &|out| {
                out.list(some.iter(), |out, &(feature, position, cell)| {
                    out.u32(feature);
                    out.u32(position);
                    write_cell(cell, out);
                });
            })?;
        }
    }
    piece(END, &|_| ())
}

/// Fills a model that has no seats yet with the labels in `places`, passing over all others.
pub(crate) fn read(
    model: &mut Model,
    d: usize,
    token: u64,
    places: &[Place],
    pieces: Pieces,
) -> Result<()> {
    // The part that is being read, and the number of its next piece.
    let mut due = None;
    for piece in pieces {
        let piece = piece?;
        let mut from = Reader::new(PIECE, &piece)?;
        let (belongs, part, number) = (from.u64()? == token, from.u32()?, from.u32()?);
        from.expect(belongs, "it is from another save")?;
        from.expect((part, number) == due.unwrap_or((part, 0)), "a piece of it is missing")?;
        due = Some((part, number.wrapping_add(1)));
        match from.u8()? {
            LABELS => read_labels(model, d, places, &mut from)?,
            CELLS => read_cells(model, d, places, &mut from)?,
            END => due = None,
            _ => return Err(from.damaged("a piece is of no known kind")),
        }
        from.finish()?;
    }
    if due.is_some() || model.roster.len() < places.len() {
        return Err(Error::File("this sharded model is damaged: a part is cut short".into()));
    }
    Ok(())
}

fn find(places: &[Place], position: u32) -> Option<&Place> {
    places.binary_search_by_key(&position, |place| place.position).ok().map(|at| &places[at])
}

fn read_labels(model: &mut Model, d: usize, places: &[Place], from: &mut Reader) -> Result<()> {
    let numbers = state_numbers(model, d);
    for _ in 0..from.count(4 + 8 * numbers)? {
        let Some(place) = find(places, from.u32()?) else {
            from.take(8 * numbers)?;
            continue;
        };
        from.expect(model.roster.seat(place.tag.slot).is_none(), "a label is repeated")?;
        let seat = model.roster.admit(place.tag)?;
        model.roster.set_counts(seat, place.shows, place.clicks);
        read_state(model, seat, d, from, &mut Watch::none())?;
    }
    Ok(())
}

fn read_cells(model: &mut Model, d: usize, places: &[Place], from: &mut Reader) -> Result<()> {
    let Store::Diagonal(diagonal) = &mut model.store else {
        return Err(from.damaged("its covariance is not of its model's kind"));
    };
    let variance = model.rule.prior().variance;
    for _ in 0..from.count(CELL_BYTES)? {
        let (feature, position) = (from.ascending(&mut 0, d)?, from.u32()?);
        let cell = read_cell(variance, from)?;
        if let Some(place) = find(places, position) {
            let seat = model.roster.seat(place.tag.slot);
            let seat = seat.ok_or_else(|| from.damaged("a weight comes before its label"))?;
            diagonal.set_cell(feature, seat, cell)?;
        }
    }
    Ok(())
}
