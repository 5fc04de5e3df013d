//! Rows, and the scaling fitted to them, in a file.

use crate::base::codec::{Reader, Writer};
use crate::base::{MAX_VALUE, Result};
use crate::input::Row;
use crate::learner::Learner;
use crate::scaling::Fitted;
use crate::scaling::monitor::{Judged, MOST_DOUBLINGS, Monitor, PERIOD, Tally};
use crate::scaling::suspect::{SAMPLE, Suspect};

impl Writer<'_> {
    pub fn row(&mut self, row: &Row) {
        self.size(row.nonzeros().count());
        for (column, value) in row.nonzeros() {
            self.u32(column);
            self.f64(if value.is_nan() { f64::NAN } else { value });
        }
    }
}

impl Reader<'_> {
    /// A row of so many columns, whose values have yet to be checked.
    pub(crate) fn any_row(&mut self, width: usize) -> Result<Row> {
        let mut next = 0;
        Ok(Row::sparse(
            self.list(12, |from| Ok((from.ascending(&mut next, width)?, from.any_f64()?)))?,
        ))
    }

    /// A row that `learner` would accept.
    pub fn row(&mut self, learner: &Learner) -> Result<Row> {
        let row = self.any_row(learner.features().width())?;
        self.checked(learner.check_row(&row))?;
        Ok(row)
    }

    /// The pair rows of so many labels; `None` if the learner takes none.
    pub(crate) fn pair_rows(
        &mut self,
        learner: &Learner,
        count: usize,
    ) -> Result<Option<Vec<Row>>> {
        let Some(features) = &learner.inputs().pair else { return Ok(None) };
        let rows =
            (0..count).map(|_| self.any_row(features.width())).collect::<Result<Vec<_>>>()?;
        self.checked(learner.check_pairs(Some(&rows), count, "labels"))?;
        Ok(Some(rows))
    }
}

pub(crate) fn write_fitted(out: &mut Writer, fitted: &Fitted) {
    out.f64(fitted.others);
    out.list(0..fitted.columns.len(), |out, i| {
        out.u32(fitted.columns[i]);
        out.f64(fitted.means[i]);
        out.f64(fitted.deviations[i]);
    });
    out.list(fitted.fill.iter(), |out, &(column, mean)| {
        out.u32(column);
        out.f64(mean);
    });
    if out.version > 1 {
        out.list(fitted.optional.iter().copied(), Writer::u32);
        out.size(fitted.added);
        out.list(fitted.muted.iter().copied(), Writer::u32);
    }
}

pub(crate) fn read_fitted(from: &mut Reader, width: usize) -> Result<Fitted> {
    let mut fitted = Fitted { others: from.f64_in(0.0, width as f64)?, ..Fitted::default() };
    let mut next = 0;
    for _ in 0..from.count(20)? {
        fitted.columns.push(from.ascending(&mut next, width)?);
        fitted.means.push(from.f64()?);
        fitted.deviations.push(from.f64_in(f64::from_bits(1), f64::MAX)?);
    }
    let whole = fitted.others >= 1.0 || (fitted.others == 0.0 && fitted.columns.len() == width);
    from.ensure(whole, "its scaling does not cover its features")?;
    next = 0;
    fitted.fill = from.list(12, |from| Ok((from.ascending(&mut next, width)?, from.f64()?)))?;
    if from.version > 1 {
        next = 0;
        (fitted.optional, fitted.added) =
            (from.list(4, |from| from.ascending(&mut next, width))?, from.size()?);
        let most = if fitted.others > 0.0 { fitted.columns.len() } else { 0 };
        from.ensure(fitted.added <= most, "its scaling has added more columns than it has")?;
        next = 0;
        fitted.muted = from.list(4, |from| from.ascending(&mut next, width))?;
    }
    Ok(fitted)
}

pub(super) fn write_monitor(out: &mut Writer, monitor: &Monitor) {
    out.list(monitor.tallies.iter(), |out, tally| {
        for count in [tally.count, tally.far, tally.zeros, tally.strays] {
            out.u32(count);
        }
        out.f64(tally.low);
        out.f64(tally.high);
    });
    monitor.unusual.into_iter().for_each(|bits| out.u64(bits));
    out.bool(monitor.is_text);
    out.list(monitor.suspects.iter(), |out, (&column, suspect)| {
        out.u32(column);
        out.list(suspect.values.iter().copied(), Writer::f64);
        out.u32(suspect.rows);
        out.f64(suspect.scaled_sum);
    });
    out.list(monitor.judged.iter(), |out, (&column, judged)| {
        out.u32(column);
        out.u8(judged.times);
        out.u8(judged.rescales);
    });
}

/// The monitor of rows with so many columns, of which so many are standardised.
pub(super) fn read_monitor(
    from: &mut Reader,
    width: usize,
    standardised: usize,
) -> Result<Monitor> {
    let count = |from: &mut Reader| from.ascending(&mut 0, PERIOD as usize + 1);
    let value = |from: &mut Reader| from.f64_in(-MAX_VALUE, MAX_VALUE);
    let tallies = from.list(32, |from| {
        Ok(Tally {
            count: count(from)?,
            far: count(from)?,
            zeros: count(from)?,
            strays: count(from)?,
            low: value(from)?,
            high: value(from)?,
        })
    })?;
    from.ensure(tallies.len() <= standardised, "its monitor does not match its scaling")?;
    let (unusual, is_text) = ([from.u64()?, from.u64()?, from.u64()?, from.u64()?], from.bool()?);
    let mut next = [0; 2];
    let suspects = from.list(24, |from| {
        let (column, values, rows) =
            (from.ascending(&mut next[0], width)?, from.list(8, value)?, from.u32()?);
        from.ensure(values.len() <= SAMPLE.min(rows as usize), "its monitor has too many values")?;
        Ok((column, Suspect { values, rows, scaled_sum: value(from)? }))
    })?;
    let judged = from.list(6, |from| {
        Ok((
            from.ascending(&mut next[1], width)?,
            Judged {
                times: from.u8()?.min(MOST_DOUBLINGS),
                rescales: from.u8()?.min(MOST_DOUBLINGS),
            },
        ))
    })?;
    Ok(Monitor {
        tallies,
        unusual,
        is_text,
        suspects: suspects.into_iter().collect(),
        judged: judged.into_iter().collect(),
    })
}
