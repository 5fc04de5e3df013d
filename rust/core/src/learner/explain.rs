//! A margin as the sum of its features' shares, and weights by name.

use std::collections::HashMap;

use super::Learner;
use crate::base::memory::check_total;
use crate::base::{Error, Id, Result, Watch};
use crate::catalogue::Slot;
use crate::input::{Features, Kind, Row, Side};
use crate::model::Lookup;
use crate::scaling::Scaled;

const INTERCEPT: &str = "(intercept)";
/// A learner with no more columns than this lists the weights that are 0 too.
const ALL_WEIGHTS: usize = 4096;

/// The tokens of a row that are hashed to each column.
pub type Tokens = HashMap<u32, String>;

/// Shares by name, which add up to the margin.
#[derive(Debug, Clone)]
pub struct Explanation {
    pub margin: f64,
    pub estimate: f64,
    pub own: Vec<(String, f64)>,
    pub shared: Vec<(String, f64)>,
}

/// A scaled row's values that are not zero, each with its column and its name.
type Terms = Vec<(u32, f64, String)>;

impl Learner {
    /// `tokens` are those of the row and of the pair row.
    pub fn explain(
        &self,
        row: &Row,
        id: &Id,
        pair: Option<&Row>,
        tokens: [&Tokens; 2],
        watch: &mut Watch,
    ) -> Result<Explanation> {
        let (slot, mut scaled) = (self.known(id)?, Scaled::default());
        let pair =
            self.check_pairs(pair.map(std::slice::from_ref), 1, "labels to explain")?.first();
        self.scale(row, &mut scaled)?;
        let z = self.terms(Side::Row, row, &scaled, tokens[0])?;
        let (intercept, shares) = self.own_shares(slot, &z, watch)?;
        let mut own = vec![(INTERCEPT.into(), intercept)];
        own.extend(z.iter().map(|term| term.2.clone()).zip(shares));

        let mut shared = Vec::new();
        if let Some(model) = &self.model.shared {
            let psi = self.label_terms(slot)?;
            check_total(128 * (z.len() + 1) * (psi.len() + 1), "an explanation")?;
            for term in std::iter::once(None).chain(z.iter().map(Some)) {
                let line: Vec<f64> =
                    model.cells_of(term.map(|term| term.0)).map(|cell| cell[0]).collect();
                let (z, name) = term.map_or((1.0, INTERCEPT), |term| (term.1, &term.2));
                shared.push((name.into(), line[0] * z));
                for (column, x, other) in &psi {
                    let name =
                        if term.is_some() { format!("{name} × {other}") } else { other.clone() };
                    shared.push((name, line[1 + *column as usize] * z * x));
                }
                watch.spend(200 * line.len())?;
            }
            if let Some(pair) = pair {
                self.pair_scaler.apply(pair, &mut scaled)?;
                let terms = self.terms(Side::Pair, pair, &scaled, tokens[1])?.into_iter();
                shared.extend(
                    terms.map(|(column, r, name)| (name, model.pairs.weights[column as usize] * r)),
                );
            }
        }
        let raw: f64 = own.iter().chain(&shared).map(|share| share.1).sum();
        let margin = self.width_params().margin(raw);
        own.extend((margin != raw).then(|| ("(clipping)".into(), margin - raw)));
        Ok(Explanation {
            margin,
            estimate: self.model.rule.probability(margin),
            own: merged(own),
            shared: merged(shared),
        })
    }

    /// A label's [`weights`](Self::weights) by name, after its intercept.
    pub fn named_weights(&self, id: &Id, watch: &mut Watch) -> Result<Vec<(String, f64)>> {
        let (slot, features) = (self.known(id)?, &self.inputs.row);
        let mut intercept = self.own_shares(slot, &Terms::new(), watch)?.0;
        if let Some(shared) = &self.model.shared {
            let line: Vec<f64> = shared.cells_of(None).map(|cell| cell[0]).collect();
            intercept += line[0]
                + self
                    .label_terms(slot)?
                    .iter()
                    .map(|(j, x, _)| line[1 + *j as usize] * x)
                    .sum::<f64>();
        }
        let mut weights = self.weights(self.catalogue.position(slot) as usize)?;
        if features.width() <= ALL_WEIGHTS {
            weights.extend(
                (0..features.width() as u32)
                    .filter(|&column| !is_hashed(features, column))
                    .map(|column| (column, 0.0)),
            );
            weights.sort_by_key(|weight| weight.0);
            weights.dedup_by_key(|weight| weight.0);
        }
        check_total(200 * weights.len(), "weights")?;
        let named =
            weights.into_iter().map(|(column, weight)| (name(features, Side::Row, column), weight));
        Ok(merged(std::iter::once((INTERCEPT.into(), intercept)).chain(named).collect()))
    }

    fn known(&self, id: &Id) -> Result<Slot> {
        self.catalogue.find(id).ok_or_else(|| {
            Error::Value(format!(
                "label is {id}, which is unknown: give one of the learner's labels"
            ))
        })
    }

    /// A label's intercept and each term's share, from its margins at 0 and at each term alone. Any
    /// store can give those, at a cost that does not depend on its other columns. At a unit row a
    /// huge value's tiny weight would be lost beside the intercept.
    fn own_shares(&self, slot: Slot, terms: &Terms, watch: &mut Watch) -> Result<(f64, Vec<f64>)> {
        let alone = terms.iter().map(|term| Scaled { columns: vec![term.0], values: vec![term.1] });
        let rows: Vec<_> = std::iter::once(Scaled::default()).chain(alone).collect();
        let mut margins = vec![self.model.shape().prior.intercept; rows.len()];
        let lookup = Lookup { rows: &rows, slots: Some(&[slot]), spreads: false };
        self.model
            .store
            .moments(&self.model.shown, lookup, watch, &mut |i, _, own| margins[i] = own.margin)?;
        Ok((margins[0], margins[1..].iter().map(|margin| margin - margins[0]).collect()))
    }

    fn label_terms(&self, slot: Slot) -> Result<Terms> {
        let Some((rows, row)) = self.model.rows.as_ref().zip(self.label_row(slot)) else {
            return Ok(Vec::new());
        };
        let mut scaled = Scaled::default();
        rows.scaler.apply(row, &mut scaled)?;
        self.terms(Side::Label, row, &scaled, &Tokens::new())
    }

    /// A category that a row lacks is not 0 once it is centred. It goes by the name of the one that
    /// the row has, since to a reader those are one fact.
    fn terms(&self, of: Side, row: &Row, scaled: &Scaled, tokens: &Tokens) -> Result<Terms> {
        let features = self.inputs.of(of).unwrap_or(&self.inputs.row);
        check_total(400 * scaled.values.len(), "an explanation")?;
        let feature = |column: u32| match features {
            Features::Named(schema) => Some(schema.column_at(column as usize)),
            _ => None,
        };
        let mut present = HashMap::new();
        for (column, _) in row.nonzeros() {
            present.entry(feature(column).map(|it| &it.name)).or_insert(column);
        }
        // A name that an earlier kind of feature has too says which kind it is.
        let is_taken = |name: &str| {
            let earlier = [Side::Row, Side::Label].into_iter().take_while(|&other| other != of);
            earlier
                .filter_map(|other| self.inputs.of(other))
                .any(|it| matches!(it, Features::Named(schema) if schema.find(name).is_some()))
        };
        let term = |(column, value): (u32, f64)| {
            let name = match feature(column) {
                Some(it)
                    if matches!(it.kind, Kind::Categories { .. }) && row.value(column) == 0.0 =>
                {
                    present.get(&Some(&it.name)).map_or_else(
                        || format!("{}=(none)", it.name),
                        |&column| name(features, of, column),
                    )
                }
                _ => tokens.get(&column).cloned().unwrap_or_else(|| name(features, of, column)),
            };
            let is_taken = feature(column).is_some_and(|it| is_taken(&it.name));
            (column, value, if is_taken { format!("{name} ({})", of.name()) } else { name })
        };
        Ok(scaled.entries().filter(|entry| entry.1 != 0.0).map(term).collect())
    }
}

fn is_hashed(features: &Features, column: u32) -> bool {
    match features {
        Features::Named(schema) => matches!(schema.column_at(column as usize).kind, Kind::Text(_)),
        other => matches!(other, Features::Hashed(_)),
    }
}

/// A hashed column has only its bucket's number.
fn name(features: &Features, of: Side, column: u32) -> String {
    let kind = if of == Side::Row { "x" } else { of.name() };
    let schema = match features {
        Features::Named(schema) => schema,
        Features::Hashed(_) => return format!("{kind}#{column}"),
        _ => return format!("{kind}[{column}]"),
    };
    let (feature, number) = schema.locate(column as usize);
    let is_listed = |number| schema.category(feature, Id::Int(number)).is_some();
    let feature = &schema.columns()[feature];
    match &feature.kind {
        Kind::Number => feature.name.clone(),
        Kind::Text(_) => format!("{}#{number}", feature.name),
        Kind::Categories { listed, .. } => match &listed[number] {
            Id::Int(category) => format!("{}={category}", feature.name),
            Id::Str(digits) if digits.parse().is_ok_and(is_listed) => {
                format!("{}='{digits}'", feature.name)
            }
            Id::Str(category) => format!("{}={category}", feature.name),
        },
    }
}

/// Adds up the shares that have one name, in the order of the first of each.
fn merged(shares: Vec<(String, f64)>) -> Vec<(String, f64)> {
    let (mut places, mut sums) = (HashMap::new(), Vec::<(String, f64)>::new());
    for (name, share) in shares {
        let place = *places.entry(name.clone()).or_insert(sums.len());
        if place == sums.len() {
            sums.push((name, 0.0));
        }
        sums[place].1 += share;
    }
    sums
}
