//! The paper's losses and bounds for a caller with no learner, whose input is checked here. The
//! bounds carry the corrections that `docs/algorithm.md` explains.

use std::collections::HashMap;
use std::mem::discriminant;

use crate::base::MAX_VALUE;
use crate::base::not_negative;
use crate::base::{Error, Id, Result, ensure};
use crate::learner::options::Covariance;
use crate::rule::{Link, PaperRule, Projection, log_volume};
use crate::slate::Length;

/// A function of the link, such as [`Link::probability`], at a margin that may be any number.
pub fn at_margin(function: fn(Link, f64) -> f64, link: Link, margin: f64) -> Result<f64> {
    ensure!(margin.abs() <= MAX_VALUE, "a margin is {margin:?}: it must be from -1e30 to 1e30");
    Ok(function(link, margin))
}

/// The loss of showing `shown`, in that order, when the labels in `relevant` are the relevant ones.
pub fn loss(length: &Length, shown: &[Id], relevant: &[Id]) -> Result<f64> {
    check_shown(length, shown.len())?;
    positions("shown", shown)?;
    let known = positions("relevant", relevant)?;
    if let Some((one, other)) = shown.first().zip(relevant.first()) {
        check_same_kind("shown and relevant", one, other)?;
    }
    let hits: Vec<f64> = shown.iter().map(|id| known.contains_key(id).into()).collect();
    Ok(length.loss(&hits, relevant.len() as f64 - hits.iter().sum::<f64>()))
}

/// Labels, and the chance that each is relevant.
pub struct Chances<'a> {
    ids: &'a [Id],
    positions: HashMap<&'a Id, usize>,
    p: Vec<f64>,
}

impl<'a> Chances<'a> {
    pub fn new(ids: &'a [Id], p: &[f64]) -> Result<Self> {
        ensure!(ids.len() == p.len(), "p has {} values for {} labels", p.len(), ids.len());
        for (id, p) in ids.iter().zip(p) {
            ensure!((0.0..=1.0).contains(p), "p[{id}] is {p:?}: it must be from 0 to 1");
        }
        // −0 would sort below 0.
        Ok(Self { ids, positions: positions("p", ids)?, p: p.iter().map(|p| p.abs()).collect() })
    }

    pub fn expected_loss(&self, length: &Length, shown: &[Id]) -> Result<f64> {
        check_shown(length, shown.len())?;
        positions("shown", shown)?;
        let find = |id: &Id| {
            let unknown = || Error::Value(format!("shown has {id}, which has no probability in p"));
            self.positions.get(id).copied().ok_or_else(unknown)
        };
        Ok(length.expected_loss(&shown.iter().map(find).collect::<Result<Vec<_>>>()?, &self.p))
    }

    pub fn best_slate(&self, length: &Length) -> impl ExactSizeIterator<Item = &'a Id> {
        let ids = self.ids;
        length.best_slate(&self.p).into_iter().map(move |position| &ids[position])
    }
}

/// Where each id stands in the argument `name`, whose ids must be distinct and of one kind.
fn positions<'a>(name: &str, ids: &'a [Id]) -> Result<HashMap<&'a Id, usize>> {
    let mut positions = HashMap::new();
    for (position, id) in ids.iter().enumerate() {
        check_same_kind(name, &ids[0], id)?;
        ensure!(
            positions.insert(id, position).is_none(),
            "{name} has {id} twice: it must name each label at most once"
        );
    }
    Ok(positions)
}

fn check_same_kind(names: &str, one: &Id, other: &Id) -> Result<()> {
    if discriminant(one) == discriminant(other) {
        return Ok(());
    }
    Err(Error::Type(format!("{one} and {other} are both in {names}: ids are all str or all int")))
}

/// A rule that has these widths. An infinite radius needs a curvature, but only for its steps.
pub fn rule_for_widths(
    link: Link,
    radius: f64,
    norm_bound: Option<f64>,
    delta: f64,
    alpha: Option<f64>,
) -> Result<PaperRule> {
    let curvature = (radius == f64::INFINITY).then_some(1.0);
    PaperRule::new(link, radius, norm_bound, delta, alpha, Projection::All, curvature)
}

/// ε/√q after `rounds` updates, before the cap of a rule that has no norm bound.
pub fn width_factor(rule: &PaperRule, rounds: usize, labels: usize, features: usize) -> f64 {
    rule.confidence(labels, features, rounds as f64 + 1.0).sqrt()
}

/// The most that one round's regret can be when every margin is within its width, given the
/// widths of the slate's labels in order: Lemma 7 for a chosen length, Lemma 8 for a fixed size.
pub fn round_bound(length: &Length, link: Link, widths: &[f64]) -> Result<f64> {
    check_shown(length, widths.len())?;
    let weight = |j: usize| match length {
        Length::Fixed(size) => 4.0 * *size as f64,
        Length::Chosen(costs) => {
            let a = costs.miss_cost;
            2.0 * (a + (1.0 - a) * costs.positions.at(j + 1, widths.len()))
        }
    };
    let mut sum = 0.0;
    for (j, &width) in widths.iter().enumerate() {
        not_negative("a width", width)?;
        sum += weight(j) * width;
    }
    Ok(link.lipschitz() * sum)
}

/// Refuses a slate that is longer than its options allow.
fn check_shown(length: &Length, shown: usize) -> Result<()> {
    let most = length.most();
    ensure!(shown <= most, "the slate has {shown} labels, but its options allow at most {most}");
    Ok(())
}

/// A run of the paper's rule on its own model, in which every ‖uᵢ‖ is at most `norm_bound`.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    pub rounds: usize,
    pub labels: usize,
    pub features: usize,
    pub link: Link,
    pub radius: f64,
    pub norm_bound: f64,
    pub delta: f64,
    pub covariance: Covariance,
}

impl Run {
    /// The bound on the summed regret, for a ranking of `size` labels or else a chosen length.
    /// `norm_known` says whether the learner is told the norm bound.
    pub fn regret_bound(&self, size: Option<usize>, norm_known: bool) -> Result<f64> {
        ensure!(
            self.covariance == Covariance::Full,
            "covariance is {:?}, which no bound covers: the theorems need \"full\"",
            self.covariance.name()
        );
        ensure!(
            self.radius != f64::INFINITY,
            "radius is inf, which no bound covers: the theorems need a finite one"
        );
        let Some(size) = size else {
            return if norm_known { self.theorem_2() } else { self.theorem_3() };
        };
        Length::Fixed(size).check()?;
        ensure!(norm_known, "norm_known is False, but the bound for a fixed size needs it True");
        self.theorem_4(size)
    }

    /// M = 2·C·d·ln(1 + T/d), which bounds the sum of one label's squared widths.
    fn squared_widths(&self, norm_bound: Option<f64>) -> Result<f64> {
        not_negative("norm_bound", self.norm_bound)?;
        let rule = rule_for_widths(self.link, self.radius, norm_bound, self.delta, None)?;
        let rounds = self.rounds as f64;
        let confidence = rule.confidence(self.labels, self.features, rounds.max(1.0));
        Ok(2.0 * confidence * log_volume(self.features, rounds))
    }

    /// `c_L`·K
    fn steepness(&self) -> f64 {
        self.link.lipschitz() * self.labels as f64
    }

    /// 2·`c_L`·K·√(T·M), for a chosen length and a learner that is told the norm bound.
    fn theorem_2(&self) -> Result<f64> {
        let m = self.squared_widths(Some(self.norm_bound))?;
        Ok(2.0 * self.steepness() * (self.rounds as f64 * m).sqrt())
    }

    /// The same for a learner that is not told, plus 4·`c_L`·K·R for each round before growth
    /// reaches U².
    fn theorem_3(&self) -> Result<f64> {
        let m = self.squared_widths(None)?;
        let (constants, d) = (self.link.constants(self.radius), self.features.max(1) as f64);
        let needed = (constants.curvature * self.norm_bound).powi(2) / (constants.slope * d);
        let warm_up = (d * needed.exp_m1() + 1.0).min(self.rounds as f64);
        Ok(self.steepness() * (2.0 * (self.rounds as f64 * m).sqrt() + 4.0 * self.radius * warm_up))
    }

    /// 4·S·`c_L`·√(M·S·K·T), for a ranking of S labels.
    fn theorem_4(&self, size: usize) -> Result<f64> {
        let (m, s) = (self.squared_widths(Some(self.norm_bound))?, size as f64);
        let widths = (m * s * self.labels as f64 * self.rounds as f64).sqrt();
        Ok(4.0 * s * self.link.lipschitz() * widths)
    }
}
