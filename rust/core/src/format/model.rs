//! The shown labels' counts, weights and covariances in a file, in label order.

use super::{Reader, Writer};
use crate::catalogue::{Catalogue, Tag};
use crate::model::Model;
use crate::roster::Roster;
use crate::rule::Prior;
use crate::simd::{flat, flat_mut};
use crate::store::Store;
use crate::store::diagonal::{Cell, Diagonal};
use crate::store::full::factor::{Factor, FactorMut};
use crate::{Result, Watch};

pub(super) fn write(
    model: &Model,
    catalogue: &Catalogue,
    d: usize,
    out: &mut Writer,
) -> Result<()> {
    let order = catalogue.order().iter().zip(0..);
    let seated = order.filter_map(|(&slot, position)| Some((model.roster.seat(slot)?, position)));
    // For each seat, its label's number among those written.
    let mut numbers = vec![None; model.roster.len()];
    out.size(model.roster.occupied());
    for ((seat, position), number) in seated.zip(0..) {
        numbers[seat] = Some(number);
        let member = &model.roster.members()[seat];
        out.u32(position);
        out.u64(member.shows);
        out.f64(member.clicks);
        write_state(model, seat, d, out);
        out.pause()?;
    }
    let Store::Diagonal(diagonal) = &model.store else { return Ok(()) };
    let cells =
        |feature| diagonal.cells(feature).filter_map(|(seat, cell)| Some((numbers[seat]?, cell)));
    let mut features = diagonal.features();
    features.retain(|&feature| cells(feature).next().is_some());
    out.size(features.len());
    for feature in features {
        let mut cells: Vec<(u32, Cell)> = cells(feature).collect();
        cells.sort_unstable_by_key(|cell| cell.0);
        out.u32(feature);
        out.list(cells.into_iter(), |out, (number, cell)| {
            out.u32(number);
            write_cell(cell, out);
        });
        out.pause()?;
    }
    Ok(())
}

/// Fills a model that has no seats yet.
pub(super) fn read(
    model: &mut Model,
    catalogue: &Catalogue,
    d: usize,
    rounds: u64,
    from: &mut Reader,
    watch: &mut Watch,
) -> Result<()> {
    let (prior, numbers) = (model.rule.prior(), state_numbers(model, d));
    let (count, mut next) = (from.count(20 + 8 * numbers)?, 0);
    for _ in 0..count {
        let position = from.ascending(&mut next, catalogue.len())?;
        let tag = catalogue.tag(catalogue.order()[position as usize]);
        let seat = read_counts(&mut model.roster, tag, rounds, from)?;
        read_state(model, seat, d, from, watch)?;
        watch.spend(20 * numbers)?;
    }
    match &mut model.store {
        Store::Full(_) => Ok(()),
        Store::Diagonal(diagonal) => read_columns(diagonal, d, count, &prior, from, watch),
    }
}

/// Gives a label the next seat, with its shows and clicks.
pub(super) fn read_counts(
    roster: &mut Roster,
    tag: Tag,
    rounds: u64,
    from: &mut Reader,
) -> Result<usize> {
    let (seat, shows) = (roster.admit(tag)?, from.u64()?);
    from.expect((1..=rounds).contains(&shows), "a label's shows do not match its rounds")?;
    roster.set_counts(seat, shows, from.f64_in(0.0, shows as f64)?);
    Ok(seat)
}

/// How many numbers [`write_state`] writes.
pub(super) fn state_numbers(model: &Model, d: usize) -> usize {
    if model.store.is_diagonal() { 2 } else { (d + 1) * (d + 4) / 2 }
}

/// What a store keeps by label: all of a full one, and the intercept of a diagonal one.
pub(super) fn write_state(model: &Model, seat: usize, d: usize, out: &mut Writer) {
    match &model.store {
        Store::Full(full) => write_factor(&full.factor(seat), d, out),
        Store::Diagonal(diagonal) => write_cell(diagonal.intercept(seat), out),
    }
}

/// Adds to the store the label that has just been seated.
pub(super) fn read_state(
    model: &mut Model,
    seat: usize,
    d: usize,
    from: &mut Reader,
    watch: &mut Watch,
) -> Result<()> {
    let (prior, shows) = (model.rule.prior(), model.roster.members()[seat].shows);
    model.store.grow(1, watch)?;
    match &mut model.store {
        Store::Full(full) => {
            full.restore(seat, shows, |factor| read_factor(factor, d, &prior, from))
        }
        Store::Diagonal(diagonal) => {
            diagonal.set_intercept(seat, read_cell(prior.intercept_variance, from)?);
            Ok(())
        }
    }
}

fn read_columns(
    diagonal: &mut Diagonal,
    d: usize,
    seats: usize,
    prior: &Prior,
    from: &mut Reader,
    watch: &mut Watch,
) -> Result<()> {
    let mut next_feature = 0;
    for _ in 0..from.count(12)? {
        let feature = from.ascending(&mut next_feature, d)?;
        let (count, mut next) = (from.count(20)?, 0);
        for _ in 0..count {
            let seat = from.ascending(&mut next, seats)?;
            diagonal.set_cell(feature, seat as usize, read_cell(prior.variance, from)?)?;
        }
        watch.spend(100 * count)?;
    }
    Ok(())
}

pub(super) fn write_cell([weight, variance]: Cell, out: &mut Writer) {
    out.f64(weight);
    out.f64(variance);
}

/// A weight, and a variance that is at most its prior.
pub(super) fn read_cell(prior: f64, from: &mut Reader) -> Result<Cell> {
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
