//! One shard's weights and covariances, laid out in `docs/scaling.md`.
//!
//! A part is a run of small pieces, each in its own envelope, so that a reader can pick its labels
//! from any number of parts while it holds one piece.

use super::plan::PlannedLabel;
use crate::base::codec::{Kind, Reader, Sink, Writer};
use crate::base::{Error, Result, filled};
use crate::format::model::{
    numbered_cells, read_cell, read_state, state_numbers, write_cell, write_state,
};
use crate::model::{Cell, Local, Model};

const PIECE: Kind = Kind { magic: *b"SHORTPRT", version: 1, name: "part of a sharded model" };
const PIECE_BYTES: usize = 1 << 21;
const CELL_BYTES: usize = 24;

/// What a piece holds. A part has its labels, then any cells of a diagonal store, then its end.
const LABELS: u8 = 0;
const CELLS: u8 = 1;
const END: u8 = 2;

/// The pieces of some parts, one part after another.
pub type Pieces<'a> = &'a mut dyn Iterator<Item = Result<Vec<u8>>>;

/// Passes each piece of the part with these labels to `sink`.
pub(super) fn write(
    model: &Model,
    token: u64,
    part: usize,
    labels: &[PlannedLabel],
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
    let store = model.store_as::<Local>()?;
    let index_of = |label: &PlannedLabel| model.shown.index(label.key.slot).unwrap_or_default();
    for some in labels.chunks(PIECE_BYTES.div_ceil(4 + 8 * state_numbers(model.shape()))) {
        piece(LABELS, &|out| {
            out.list(some.iter(), |out, label| {
                out.u32(label.position);
                write_state(store, index_of(label), out);
            });
        })?;
    }
    if let Local::Diagonal(diagonal) = store {
        let mut positions = filled(None, model.shown.len(), "labels")?;
        for label in labels {
            positions[index_of(label)] = Some(label.position);
        }
        let (mut column, mut waiting) = (Vec::new(), Vec::new());
        let mut flush = |cells: &mut Vec<(u32, u32, Cell)>| {
            piece(CELLS, &|out| {
                out.list(cells.iter(), |out, &(feature, position, cell)| {
                    out.u32(feature);
                    out.u32(position);
                    write_cell(cell, out);
                });
            })?;
            cells.clear();
            Ok::<_, Error>(())
        };
        for feature in diagonal.features()? {
            numbered_cells(diagonal, feature, &positions, &mut column)?;
            for &(position, cell) in &column {
                waiting.push((feature, position, cell));
                if waiting.len() == PIECE_BYTES / CELL_BYTES {
                    flush(&mut waiting)?;
                }
            }
        }
        if !waiting.is_empty() {
            flush(&mut waiting)?;
        }
    }
    piece(END, &|_| ())
}

/// Fills a model that has no labels yet with the labels in `labels`, passing over all others.
pub(super) fn read(
    model: &mut Model,
    token: u64,
    labels: &[PlannedLabel],
    pieces: Pieces,
) -> Result<()> {
    // The part that is being read, and the number of its next piece.
    let mut due = None;
    for piece in pieces {
        let piece = piece?;
        let mut from = Reader::new(PIECE, &piece)?;
        let (belongs, part, number) = (from.u64()? == token, from.u32()?, from.u32()?);
        from.ensure(belongs, "it is from another save")?;
        from.ensure((part, number) == due.unwrap_or((part, 0)), "a piece of it is missing")?;
        due = Some((part, number.wrapping_add(1)));
        match from.u8()? {
            LABELS => read_labels(model, labels, &mut from)?,
            CELLS => read_cells(model, labels, &mut from)?,
            END => due = None,
            _ => return Err(from.damaged("a piece is of no known kind")),
        }
        from.finish()?;
    }
    if due.is_some() || model.shown.len() < labels.len() {
        return Err(Error::File("this sharded model is damaged: a part is cut short".into()));
    }
    Ok(())
}

fn find(labels: &[PlannedLabel], position: u32) -> Option<&PlannedLabel> {
    labels.binary_search_by_key(&position, |label| label.position).ok().map(|at| &labels[at])
}

fn read_labels(model: &mut Model, labels: &[PlannedLabel], from: &mut Reader) -> Result<()> {
    let numbers = state_numbers(model.shape());
    for _ in 0..from.count(4 + 8 * numbers)? {
        let Some(label) = find(labels, from.u32()?) else {
            from.take(8 * numbers)?;
            continue;
        };
        from.ensure(model.shown.index(label.key.slot).is_none(), "a label is repeated")?;
        let index = model.add_counted(label.key, label.shows, label.clicks)?;
        read_state(model, index, from)?;
    }
    Ok(())
}

fn read_cells(model: &mut Model, labels: &[PlannedLabel], from: &mut Reader) -> Result<()> {
    let (d, variance) = (model.shape().features, model.shape().prior.variance);
    from.ensure(model.shape().diagonal, "its covariance is not of its model's kind")?;
    for _ in 0..from.count(CELL_BYTES)? {
        let (feature, position) = (from.ascending(&mut 0, d)?, from.u32()?);
        let cell = read_cell(variance, from)?;
        if let Some(label) = find(labels, position) {
            let index = model.shown.index(label.key.slot);
            let index = index.ok_or_else(|| from.damaged("a weight comes before its label"))?;
            if let Local::Diagonal(diagonal) = model.store_as_mut()? {
                diagonal.set_cell(feature, index, cell)?;
            }
        }
    }
    Ok(())
}
