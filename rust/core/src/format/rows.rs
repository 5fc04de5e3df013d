//! Rows, and the scaling fitted to them, in a file.

use crate::base::Result;
use crate::base::codec::{Reader, Writer};
use crate::input::Row;
use crate::learner::Learner;
use crate::scaling::Fitted;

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
    /// A row that `learner` would accept.
    pub fn row(&mut self, learner: &Learner) -> Result<Row> {
        let (mut next, width) = (0, learner.features().width());
        let entries =
            self.list(12, |from| Ok((from.ascending(&mut next, width)?, from.any_f64()?)))?;
        let row = Row::sparse(entries);
        self.checked(learner.check_row(&row))?;
        Ok(row)
    }
}

pub(super) fn write_fitted(out: &mut Writer, fitted: &Fitted) {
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
}

pub(super) fn read_fitted(from: &mut Reader, width: usize) -> Result<Fitted> {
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
    Ok(fitted)
}
