//! The shown labels' counts, weights and covariances in a file, in label order.

use crate::base::codec::{Reader, Writer};
use crate::base::simd::{flat, flat_mut};
use crate::base::{Result, Watch, filled, reserve};
use crate::catalogue::Catalogue;
use crate::linalg::factor::{Factor, FactorMut};
use crate::model::local::Diagonal;
use crate::model::{Cell, Local, Model, Shape, ShownLabel, Store};
use crate::rule::Prior;

pub(super) fn write(model: &Model, catalogue: &Catalogue, out: &mut Writer) -> Result<()> {
    let store = model.store_as::<Local>()?;
    let order = catalogue.order().iter().zip(0..);
    let shown = order.filter_map(|(&slot, position)| Some((model.shown.index(slot)?, position)));
    // For each index, its label's number among those written.
    let mut numbers = filled(None, model.shown.len(), "labels")?;
    out.size(model.shown.count());
    for ((index, position), number) in shown.zip(0..) {
        numbers[index] = Some(number);
        let label = &model.shown.labels()[index];
        out.u32(position);
        write_counts(model, label, out);
        write_state(store, index, out);
        out.check()?;
    }
    let Local::Diagonal(diagonal) = store else { return Ok(()) };
    let (mut features, mut cells) = (diagonal.features()?, Vec::new());
    features.retain(|&feature| diagonal.cells(feature).any(|(index, _)| numbers[index].is_some()));
    out.size(features.len());
    for feature in features {
        numbered_cells(diagonal, feature, &numbers, &mut cells)?;
        out.u32(feature);
        out.list(cells.iter(), |out, &(number, cell)| {
            out.u32(number);
            write_cell(cell, out);
        });
        out.check()?;
    }
    Ok(())
}

/// Lists a feature's cells for the indices that have numbers, in the order of those.
pub(crate) fn numbered_cells(
    diagonal: &Diagonal,
    feature: u32,
    numbers: &[Option<u32>],
    cells: &mut Vec<(u32, Cell)>,
) -> Result<()> {
    cells.clear();
    reserve(cells, numbers.len(), "labels")?;
    cells.extend(diagonal.cells(feature).filter_map(|(index, cell)| Some((numbers[index]?, cell))));
    cells.sort_unstable_by_key(|cell| cell.0);
    Ok(())
}

/// Fills a model that has no labels yet.
pub(super) fn read(
    model: &mut Model,
    catalogue: &Catalogue,
    rounds: u64,
    from: &mut Reader,
    watch: &mut Watch,
) -> Result<()> {
    let (shape, mut next) = (*model.shape(), 0);
    let count = from.count(20 + 8 * state_numbers(&shape))?;
    for _ in 0..count {
        let position = from.ascending(&mut next, catalogue.len())?;
        let key = catalogue.key(catalogue.order()[position as usize]);
        let index = model.add_counted(key, 0, 0.0)?;
        read_counts(model, index, rounds, from)?;
        read_state(model, index, from)?;
        watch.spend(20 * state_numbers(&shape))?;
    }
    let Local::Diagonal(diagonal) = model.store_as_mut()? else { return Ok(()) };
    let mut next_feature = 0;
    for _ in 0..from.count(12)? {
        let feature = from.ascending(&mut next_feature, shape.features)?;
        let (cells, mut next) = (from.count(20)?, 0);
        for _ in 0..cells {
            let index = from.ascending(&mut next, count)?;
            diagonal.set_cell(feature, index as usize, read_cell(shape.prior.variance, from)?)?;
        }
        watch.spend(100 * cells)?;
    }
    Ok(())
}

/// A label's shows and clicks and, with sharing, its recent shows.
pub(crate) fn write_counts(model: &Model, label: &ShownLabel, out: &mut Writer) {
    out.u64(label.shows);
    out.f64(label.clicks);
    if model.shared.is_some() {
        out.f64(label.recent_shows);
    }
}

pub(crate) fn read_counts(
    model: &mut Model,
    index: usize,
    rounds: u64,
    from: &mut Reader,
) -> Result<()> {
    let shows = from.u64()?;
    from.ensure((1..=rounds).contains(&shows), "a label's shows do not match its rounds")?;
    model.shown.set_counts(index, shows, from.f64_in(0.0, shows as f64)?);
    if model.shared.is_some() {
        model.shown.set_recent_shows(index, from.f64_in(0.0, shows as f64)?);
    }
    Ok(())
}

/// How many numbers [`write_state`] writes.
pub(crate) fn state_numbers(shape: &Shape) -> usize {
    if shape.diagonal { 2 } else { (shape.features + 1) * (shape.features + 4) / 2 }
}

/// What a store keeps by label: all of a full one, and the intercept of a diagonal one.
pub(crate) fn write_state(store: &Local, index: usize, out: &mut Writer) {
    match store {
        Local::Full(full) => write_factor(&full.factor(index), store.shape().features, out),
        Local::Diagonal(diagonal) => write_cell(diagonal.intercept(index), out),
    }
}

pub(crate) fn read_state(model: &mut Model, index: usize, from: &mut Reader) -> Result<()> {
    let (Shape { features, prior, .. }, shows) =
        (*model.shape(), model.shown.labels()[index].shows);
    match model.store_as_mut()? {
        Local::Full(full) => {
            full.restore(index, shows, |factor| read_factor(factor, features, &prior, from))
        }
        Local::Diagonal(diagonal) => {
            diagonal.set_intercept(index, read_cell(prior.intercept_variance, from)?);
            Ok(())
        }
    }
}

pub(crate) fn write_cell([weight, variance]: Cell, out: &mut Writer) {
    out.f64(weight);
    out.f64(variance);
}

/// A weight, and a variance that is at most its prior.
pub(crate) fn read_cell(prior: f64, from: &mut Reader) -> Result<Cell> {
    Ok([from.f64()?, from.f64_in(0.0, prior)?])
}

/// For each j, the intercept first: wⱼ, Dⱼ, and column j of L below the diagonal.
fn write_factor(factor: &Factor, d: usize, out: &mut Writer) {
    write_cell([factor.head.intercept, factor.head.intercept_variance], out);
    flat(factor.first)[..d].iter().for_each(|&value| out.f64(value));
    for j in 0..d {
        write_cell([flat(factor.weights)[j], flat(factor.diagonal)[j]], out);
        (j + 1..d).for_each(|i| out.f64(factor.entry(i, j)));
    }
}

fn read_factor(factor: &mut FactorMut, d: usize, prior: &Prior, from: &mut Reader) -> Result<()> {
    [factor.head.intercept, factor.head.intercept_variance] =
        read_cell(prior.intercept_variance, from)?;
    for value in &mut flat_mut(factor.first)[..d] {
        *value = from.f64()?;
    }
    for j in 0..d {
        [flat_mut(factor.weights)[j], flat_mut(factor.diagonal)[j]] =
            read_cell(prior.variance, from)?;
        for i in j + 1..d {
            *factor.entry_mut(i, j) = from.f64()?;
        }
    }
    Ok(())
}
