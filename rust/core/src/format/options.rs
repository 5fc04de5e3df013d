//! Features and options in a file. What was left for the release to choose is saved as chosen.

use crate::base::Result;
use crate::base::codec::{Reader, Writer};
use crate::input::{Column, Decimal, Features, Hashed, Kind, Schema};
use crate::learner::options::Options;
use crate::rule::{DefaultRule, PaperRule, Rule};
use crate::slate::{Costs, Length, PositionCosts};

pub(super) fn write_features(features: &Features, out: &mut Writer) {
    match features {
        Features::Count(_) | Features::Grown(_) => {
            out.u8(0);
            out.size(features.width());
        }
        Features::Hashed(Hashed { buckets, ids, text, spelt }) => {
            out.u8(1);
            out.size(*buckets);
            if out.version > 1 {
                out.list(ids.iter(), |out, name| out.text(name));
                out.list(text.iter(), |out, name| out.text(name));
                out.list(spelt.iter(), |out, (name, mark)| {
                    out.text(name);
                    out.bool(*mark == Decimal::Comma);
                });
            }
        }
        Features::Named(schema) => {
            out.u8(2 + u8::from(schema.is_typed()));
            out.list(schema.columns().iter(), |out, column| {
                out.text(&column.name);
                match &column.kind {
                    Kind::Number => out.u8(column.spelt.map_or(0, |mark| 4 + mark as u8)),
                    Kind::Categories { listed, ids } => {
                        out.u8(1 + u8::from(*ids));
                        out.list(listed.iter(), Writer::id);
                    }
                    Kind::Text(buckets) => {
                        out.u8(3);
                        out.size(*buckets);
                    }
                }
            });
        }
    }
}

pub(super) fn read_features(from: &mut Reader) -> Result<Features> {
    let names = |from: &mut Reader| {
        if from.version > 1 {
            from.list(8, |from| Ok(from.text()?.to_owned()))
        } else {
            Ok(Vec::new())
        }
    };
    Ok(match from.u8()? {
        0 => Features::Count(from.size()?),
        1 => Features::Hashed(Hashed {
            buckets: from.size()?,
            ids: names(from)?,
            text: names(from)?,
            spelt: if from.version > 1 { from.list(9, read_spelt)? } else { Vec::new() },
        }),
        kind @ (2 | 3) => {
            let columns = from.list(9, read_column)?;
            Features::Named(from.checked(Schema::new(columns, kind == 3))?)
        }
        _ => return Err(from.damaged("its features are of no known kind")),
    })
}

fn mark(is_comma: bool) -> Decimal {
    if is_comma { Decimal::Comma } else { Decimal::Point }
}

fn read_spelt(from: &mut Reader) -> Result<(String, Decimal)> {
    Ok((from.text()?.to_owned(), mark(from.bool()?)))
}

fn read_column(from: &mut Reader) -> Result<Column> {
    let name = from.text()?.to_owned();
    let code = from.u8()?;
    let kind = match (code, from.version) {
        (0, _) | (4 | 5, 2..) => Kind::Number,
        (1, _) | (2, 2..) => Kind::Categories { listed: from.list(9, Reader::id)?, ids: code == 2 },
        (3, 2..) => Kind::Text(from.size()?),
        _ => return Err(from.damaged("a feature is of no known kind")),
    };
    Ok(Column { name, kind, spelt: (code > 3).then_some(mark(code == 5)) })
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
            if out.version > 1 {
                out.bool(rule.sharing);
                out.f64(rule.growth);
                out.text(rule.sampling.name());
            }
        }
        Rule::Paper(rule) => {
            let (norm_bound, delta, alpha) = rule.width_options();
            out.text(rule.link.name());
            out.f64(rule.radius);
            out.option(norm_bound, Writer::f64);
            out.f64(delta);
            out.option(alpha, Writer::f64);
            out.text(rule.project.name());
            if out.version > 1 {
                out.option(rule.curvature, Writer::f64);
            }
        }
    }
    out.text(options.covariance.name());
    out.text(options.scaling.name());
    out.text(options.missing.name());
    out.text(options.unknown.name());
    out.option(options.examination.as_ref(), numbers);
    if out.version > 1 {
        out.bool(options.rescale);
    }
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
        let (link, radius, norm_bound) = (from.word()?, from.any_f64()?, from.option(Reader::f64)?);
        let (delta, alpha, project) = (from.f64()?, from.option(Reader::f64)?, from.word()?);
        let curvature = if from.version > 1 { from.option(Reader::f64)? } else { None };
        let rule = PaperRule::new(link, radius, norm_bound, delta, alpha, project, curvature);
        Rule::Paper(from.checked(rule)?)
    } else {
        let (exploration, prior_variance, base_rate) = (from.f64()?, from.f64()?, from.f64()?);
        let mut rule = DefaultRule::first(exploration, prior_variance, base_rate);
        if from.version > 1 {
            (rule.sharing, rule.growth, rule.sampling) = (from.bool()?, from.f64()?, from.word()?);
        }
        Rule::Default(rule)
    };
    Ok(Options {
        length,
        rule,
        covariance: from.word()?,
        scaling: from.word()?,
        missing: from.word()?,
        unknown: from.word()?,
        examination: from.option(numbers)?,
        rescale: from.version > 1 && from.bool()?,
    })
}
