//! Columns that were added to a running learner, and their scaling, in a file.

use super::options::{read_features, write_features};
use super::rows::{read_fitted, write_fitted};
use crate::base::codec::{Reader, Writer};
use crate::base::{MAX_VALUE, Result};
use crate::input::{Added, Addition};
use crate::learner::Inputs;
use crate::scaling::Scaler;
use crate::scaling::added::{Extended, FROZEN, Number, Span};

pub(super) fn write_additions(inputs: &Inputs, out: &mut Writer) {
    out.list(inputs.additions.iter(), |out, addition| {
        out.text(addition.of.name());
        out.bool(matches!(addition.added, Added::Categories(..)));
        match &addition.added {
            Added::Features(features) => write_features(features, out),
            Added::Categories(name, categories) => {
                out.text(name);
                out.list(categories.iter(), Writer::id);
            }
        }
    });
}

/// The first inputs, with what was added to them.
pub(super) fn read_additions(from: &mut Reader, mut inputs: Inputs) -> Result<Inputs> {
    for _ in 0..from.count(18)? {
        let of = from.word()?;
        let added = if from.bool()? {
            Added::Categories(from.text()?.into(), from.list(9, Reader::id)?)
        } else {
            Added::Features(read_features(from)?)
        };
        inputs = from.checked(inputs.with(Addition { of, added }))?;
    }
    Ok(inputs)
}

pub(crate) fn write_scaler(out: &mut Writer, scaler: &Scaler) {
    if out.version > 1 {
        out.option(scaler.extended(), write_extended);
    }
    out.option(scaler.fitted(), write_fitted);
}

/// The scaler of so many columns. `plain` is that of the first ones if none was fitted.
pub(crate) fn read_scaler(from: &mut Reader, width: usize, plain: Scaler) -> Result<Scaler> {
    let extended =
        if from.version > 1 { from.option(|from| read_extended(from, width))? } else { None };
    let width = extended.as_ref().map_or(width, |it| it.width);
    let first = from.option(|from| read_fitted(from, width))?.map_or(plain, Scaler::Fitted);
    Ok(match extended {
        Some(extended) => Scaler::Extended(Box::new(Extended { first, ..extended })),
        None => first,
    })
}

fn write_extended(out: &mut Writer, extended: &Extended) {
    out.u32(extended.width as u32);
    out.list(extended.spans.iter(), |out, span| {
        out.u32(span.end as u32);
        out.text(span.content.name());
        out.f64(span.share);
    });
    out.list(extended.numbers.iter(), |out, (&column, number)| {
        out.u32(column);
        out.u64(number.count);
        out.list(number.values.iter().copied(), Writer::f64);
        number.fit.into_iter().for_each(|value| out.f64(value));
    });
}

fn read_extended(from: &mut Reader, all: usize) -> Result<Extended> {
    let mut next = 0;
    let width = from.ascending(&mut next, all)? as usize;
    let spans = from.list(20, |from| {
        let end = from.ascending(&mut next, all + 1)? as usize;
        Ok(Span { end, content: from.word()?, share: from.f64_in(0.0, 1.0)? })
    })?;
    from.ensure(next == all + 1, "its scaling does not cover the features that were added")?;
    next = width;
    let numbers = from.list(36, |from| {
        let (column, count) = (from.ascending(&mut next, all)?, from.u64()?);
        let values = from.list(8, |from| from.f64_in(-MAX_VALUE, MAX_VALUE))?;
        let is_whole = values.len() as u64 == if count < FROZEN { count } else { 0 };
        from.ensure((1..1 << 62).contains(&count) && is_whole, "its scaling lacks values")?;
        let fit = [from.f64_in(-1e31, 1e31)?, from.f64_in(0.0, 1e31)?];
        from.ensure(fit[1] > 0.0, "its scaling divides by 0")?;
        Ok((column, Number::new(count, values, fit)))
    })?;
    Ok(Extended { first: Scaler::None, width, spans, numbers: numbers.into_iter().collect() })
}
