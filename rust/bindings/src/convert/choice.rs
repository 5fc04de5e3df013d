//! The arguments of `Ledger.record` that say how a slate was chosen.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::ensure;
use shortlist_core::ledger::{Choice, Details};

use super::ids;
use super::options::{Given, reals};
use super::request::Argument;
use super::scalars::{natural, real, word};
use super::side::{Readers, as_mapping};
use crate::errors::Outcome;
use crate::slate::Slate;

/// What is not given is taken from `shown`, if that is a `Slate`.
pub fn choice(
    readers: &Readers,
    shown: &Bound<PyAny>,
    pairs: Argument,
    given: &Bound<PyDict>,
) -> Outcome<Choice> {
    let (given, slate) = (Given(given), shown.cast_exact::<Slate>().ok().map(Bound::get));
    let own = slate.map(Slate::details).unwrap_or_default();
    let origin = slate.and_then(|slate| Some(&slate.picks.first()?.chances.as_ref()?.origin));
    let numbers =
        |name, own| Outcome::Ok(given.optional(name, reals)?.map(Vec::into_boxed_slice).or(own));
    let mut details = Details {
        epsilon: given
            .optional("epsilon", real)?
            .or(origin.map(|it| it.epsilon))
            .filter(|&it| it != 0.0),
        rules: origin.map_or([false; 3], |it| it.rules),
        estimates: numbers("estimates", own.estimates)?,
        propensities: numbers("propensities", own.propensities)?,
        exposures: numbers("exposures", own.exposures)?,
        ..own
    };
    ensure!(
        details.exposures.is_none() || details.propensities.is_some(),
        "exposures is given without propensities: give both"
    );
    let mut eligible = given.optional("eligible", ids::ids)?;
    if let Some(pairs) =
        pairs.filter(|pairs| details.propensities.is_some() && as_mapping(pairs).is_some())
    {
        details.eligible_pairs =
            readers.pairs(Some(pairs), &mut eligible)?.map(Vec::into_boxed_slice);
    } else if let Some((ids, rows)) =
        origin.and_then(|it| it.pairs.clone()).filter(|_| readers.pair.is_some())
    {
        (eligible, details.eligible_pairs) = (Some(ids), Some(rows.into()));
    }
    Ok(Choice {
        eligible,
        exclude: given.optional("exclude", ids::ids)?,
        explore: given.optional("explore", word)?.or(origin.map(|it| it.explore)),
        rounds: given.optional("rounds", natural)?,
        details,
        ..Choice::default()
    })
}
