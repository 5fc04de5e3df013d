//! Features and options in a file. What was left for the release to choose is saved as chosen.

use crate::base::Result;
use crate::base::codec::{Reader, Writer};
use crate::input::{Column, Features, Schema};
use crate::learner::options::Options;
use crate::rule::{DefaultRule, PaperRule, Rule};
use crate::slate::{Costs, Length, PositionCosts};

pub(super) fn write_features(features: &Features, out: &mut Writer) {
    match features {
        Features::Count(width) | Features::Hashed(width) => {
            out.u8(u8::from(matches!(features, Features::Hashed(_))));
            out.size(*width);
        }
        Features::Named(schema) => {
            out.u8(2 + u8::from(schema.is_typed()));
            out.list(schema.columns().iter(), |out, column| {
                out.text(&column.name);
                out.option(column.categories.as_ref(), |out, ids| out.list(ids.iter(), Writer::id));
            });
        }
    }
}

pub(super) fn read_features(from: &mut Reader) -> Result<Features> {
    Ok(match from.u8()? {
        0 => Features::Count(from.size()?),
        1 => Features::Hashed(from.size()?),
        kind @ (2 | 3) => {
            let columns = from.list(9, |from| {
                let name = from.text()?.to_owned();
                Ok(Column { name, categories: from.option(|from| from.list(9, Reader::id))? })
            })?;
            Features::Named(from.checked(Schema::new(columns, kind == 3))?)
        }
        _ => return Err(from.damaged("its features are of no known kind")),
    })
}

pub(crate) fn write(options: &Options, out: &mut Writer) {
    let numbers =
        |out: &mut Writer, values: &Vec<f64>| out.list(values.iter().copied(), Writer::f64);
    out.bool(matches!(options.length, Length::Chosen(_)));
    match &options.length {
        Length::Fixed(size) => out.size(*size),
        Length::Chosen(costs) => {
            out.f64(costs.miss_cost);
            out.size(costs.min_size);
            out.option(costs.max_size, Writer::size);
            match &costs.positions {
                PositionCosts::Constant => out.u8(0),
                PositionCosts::Linear => out.u8(1),
                PositionCosts::Table(table) => {
                    out.u8(2);
                    numbers(out, table);
                }
            }
        }
    }
    out.bool(matches!(options.rule, Rule::Paper(_)));
    match options.rule {
        Rule::Default(rule) => {
            out.f64(rule.exploration);
            out.f64(rule.prior_variance);
            out.f64(rule.base_rate);
        }
        Rule::Paper(rule) => {
            let (norm_bound, delta, alpha) = rule.width_options();
            out.text(rule.link.name());
            out.f64(rule.radius);
            out.option(norm_bound, Writer::f64);
            out.f64(delta);
            out.option(alpha, Writer::f64);
            out.text(rule.project.name());
        }
    }
    out.text(options.covariance.name());
    out.text(options.scaling.name());
    out.text(options.missing.name());
    out.text(options.unknown.name());
    out.option(options.examination.as_ref(), numbers);
}

/// The options still have to be checked, which building a learner does.
pub(crate) fn read(from: &mut Reader) -> Result<Options> {
    let numbers = |from: &mut Reader| from.list(8, Reader::f64);
    let length = if from.bool()? {
        let (miss_cost, min_size, max_size) =
            (from.f64()?, from.size()?, from.option(Reader::size)?);
        let positions = match from.u8()? {
            0 => PositionCosts::Constant,
            1 => PositionCosts::Linear,
            2 => PositionCosts::Table(numbers(from)?),
            _ => return Err(from.damaged("its position costs are of no known kind")),
        };
        Length::Chosen(Costs { miss_cost, min_size, max_size, positions })
    } else {
        Length::Fixed(from.size()?)
    };
    let rule = if from.bool()? {
        let (link, radius, norm_bound) = (from.word()?, from.f64()?, from.option(Reader::f64)?);
        let (delta, alpha, project) = (from.f64()?, from.option(Reader::f64)?, from.word()?);
        Rule::Paper(from.checked(PaperRule::new(link, radius, norm_bound, delta, alpha, project))?)
    } else {
        let (exploration, prior_variance, base_rate) = (from.f64()?, from.f64()?, from.f64()?);
        Rule::Default(DefaultRule { exploration, prior_variance, base_rate })
    };
    Ok(Options {
        length,
        rule,
        covariance: from.word()?,
        scaling: from.word()?,
        missing: from.word()?,
        unknown: from.word()?,
        examination: from.option(numbers)?,
    })
}
