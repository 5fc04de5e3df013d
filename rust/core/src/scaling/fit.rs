//! Fits automatic scaling to a sample of rows. Missing values take no part in it.

use hashbrown::HashMap;

use super::Fitted;
use crate::base::out_of_memory;
use crate::base::{Result, Watch, copy_of, reserve, vec_with_room};
use crate::input::Row;

/// The values that are copied at a time, unless that would take more than eight passes.
const SAMPLE_VALUES: usize = 1 << 22;

/// What is known of a column that is not all zeros.
#[derive(Default, Clone, Copy)]
struct ColumnStats {
    nonzero: usize,
    missing: usize,
    sum: f64,
    beyond_binary: bool,
}

/// A number of rows, and a way to read each.
pub(crate) type Sample<'a> = (usize, &'a dyn Fn(usize, &mut Row) -> Result<()>);

/// Fits to at least one row, of `width` columns. The data is sparse if `others` is not 0.
pub(crate) fn fit(rows: Sample, width: usize, fill: bool, watch: &mut Watch) -> Result<Fitted> {
    let count = rows.0;
    // A narrow row's columns are counted side by side, which spares a hash for each value.
    let (mut narrow, mut stats) = (vec![ColumnStats::default(); width.min(4096)], HashMap::new());
    for_each_nonzero(rows, watch, |column, x| {
        let seen = if let Some(seen) = narrow.get_mut(column as usize) {
            seen
        } else {
            stats
                .try_reserve(1)
                .map_err(|_| out_of_memory::<ColumnStats>(stats.len(), "calibration"))?;
            stats.entry(column).or_default()
        };
        if x.is_nan() {
            seen.missing += 1;
        } else {
            seen.nonzero += 1;
            seen.sum += x;
            seen.beyond_binary |= x != 1.0;
        }
        Ok(())
    })?;
    stats.extend((0..).zip(narrow).filter(|(_, seen)| seen.nonzero + seen.missing > 0));
    let nonzero: usize = stats.values().map(|seen| seen.nonzero).sum();
    let missing: usize = stats.values().map(|seen| seen.missing).sum();
    let known = count as u128 * width as u128 - missing as u128;
    let sparse = width > 0 && 4 * nonzero as u128 <= known;

    let mut fitted = Fitted::default();
    reserve(&mut fitted.columns, if sparse { stats.len() } else { width }, "calibration")?;
    reserve(&mut fitted.fill, if sparse && fill { stats.len() } else { 0 }, "calibration")?;
    if sparse {
        let mut others = 0;
        for (&column, seen) in &stats {
            let known = count - seen.missing;
            if 2 * seen.nonzero > known && seen.beyond_binary {
                fitted.columns.push(column);
            } else {
                others += seen.nonzero;
                if fill && seen.sum != 0.0 {
                    fitted.fill.push((column, seen.sum / known as f64));
                }
            }
        }
        fitted.columns.sort_unstable();
        fitted.fill.sort_unstable_by_key(|fill| fill.0);
        fitted.others = (others as f64 / count as f64).max(1.0);
    } else {
        fitted.columns.extend(0..width as u32);
    }
    fitted.columns.shrink_to_fit();
    fitted.means = vec_with_room(fitted.columns.len(), "calibration")?;
    fitted.deviations = vec_with_room(fitted.columns.len(), "calibration")?;

    // A few columns at a time, so that a large catalogue's rows are not held twice.
    for columns in
        fitted.columns.chunks((SAMPLE_VALUES / count).max(fitted.columns.len().div_ceil(8)).max(1))
    {
        let mut samples: Vec<Vec<f64>> = vec_with_room(columns.len(), "calibration")?;
        for _ in columns {
            samples.push(vec_with_room(count, "calibration")?);
        }
        for_each_nonzero(rows, watch, |column, x| {
            let at = if sparse {
                columns.binary_search(&column).ok()
            } else {
                column.checked_sub(columns[0]).map(|at| at as usize)
            };
            if let Some(sample) = at.and_then(|at| samples.get_mut(at)).filter(|_| !x.is_nan()) {
                sample.push(x);
            }
            Ok(())
        })?;
        for (column, mut sample) in columns.iter().zip(samples) {
            watch.spend(20 * count)?;
            sample.resize(count - stats.get(column).map_or(0, |seen| seen.missing), 0.0);
            let (mean, deviation) = mean_and_deviation(&sample)?;
            fitted.means.push(mean);
            fitted.deviations.push(deviation);
        }
    }
    Ok(fitted)
}

fn for_each_nonzero(
    (count, read): Sample,
    watch: &mut Watch,
    mut visit: impl FnMut(u32, f64) -> Result<()>,
) -> Result<()> {
    let mut row = Row::default();
    for i in 0..count {
        read(i, &mut row)?;
        row.nonzeros().try_for_each(|(column, x)| visit(column, x))?;
        watch.spend(20 * (row.stored() + 1))?;
    }
    Ok(())
}

/// Taken after the lowest and highest fiftieth are moved in, unless that leaves a constant.
pub(super) fn mean_and_deviation(sample: &[f64]) -> Result<(f64, f64)> {
    if sample.is_empty() {
        return Ok((0.0, 1.0));
    }
    let mut ranked = copy_of(sample, "calibration")?;
    let mut range = |trim: usize| {
        let low = *ranked.select_nth_unstable_by(trim, f64::total_cmp).1;
        (low, *ranked.select_nth_unstable_by(sample.len() - 1 - trim, f64::total_cmp).1)
    };
    let (mut low, mut high) = range(sample.len() / 50);
    if low == high {
        (low, high) = range(0);
    }
    if low == high {
        return Ok((low, if low == 0.0 { 1.0 } else { low.abs() }));
    }
    // Working in parts of the range loses nothing to a large offset or to tiny values.
    let (span, count) = (high - low, sample.len() as f64);
    let parts = || sample.iter().map(|x| (x.max(low).min(high) - low) / span);
    let mean = parts().sum::<f64>() / count;
    let variance = parts().map(|part| (part - mean).powi(2)).sum::<f64>() / count;
    Ok((low + span * mean, (span * variance.sqrt()).max(f64::MIN_POSITIVE)))
}
