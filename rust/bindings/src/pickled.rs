//! A slate's picks as they are pickled.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use shortlist_core::Id;
use shortlist_core::input::Row;
use shortlist_core::slate::{Chances, Origin, Pick};

use crate::errors::Outcome;
use crate::results::{self, check_room};

/// The id, position, margin, width and score. A pick that has a pair row or chances goes on with
/// both, and the first of a slate's with their origin.
pub type Fields<'py> = Bound<'py, PyTuple>;

type Entries = Vec<(u32, f64)>;
type OriginFields<'py> = (String, f64, [bool; 3], Option<(Bound<'py, PyList>, Vec<Entries>)>);

fn entries(row: &Row) -> Entries {
    row.nonzeros().collect()
}

fn origin_fields<'py>(py: Python<'py>, origin: &Origin) -> PyResult<OriginFields<'py>> {
    let pairs = origin.pairs.as_ref().map(|(ids, rows)| {
        PyResult::Ok((results::to_list(py, ids.iter())?, rows.iter().map(entries).collect()))
    });
    Ok((origin.explore.name().into(), origin.epsilon, origin.rules, pairs.transpose()?))
}

pub fn to_fields<'py>(py: Python<'py>, picks: &[Pick]) -> Outcome<Vec<Fields<'py>>> {
    check_room(4 * picks.len())?;
    let fields = |(i, p): (usize, &Pick)| {
        let id = results::to_python(py, &p.id);
        if p.pair.is_none() && p.chances.is_none() {
            return (id, p.position, p.margin, p.width, p.score).into_pyobject(py);
        }
        let (pair, chances) = (p.pair.as_deref().map(entries), p.chances.as_deref());
        let origin =
            chances.filter(|_| i == 0).map(|it| origin_fields(py, &it.origin)).transpose()?;
        let chances = chances.map(|it| (it.propensity, it.exposure));
        (id, p.position, p.margin, p.width, p.score, pair, chances, origin).into_pyobject(py)
    };
    Ok(picks.iter().enumerate().map(fields).collect::<PyResult<_>>()?)
}

pub fn from_fields(all: Vec<Fields>) -> Outcome<Vec<Pick>> {
    check_room(all.len())?;
    let mut origin = None;
    let pick = |fields: Fields| {
        let (id, position, margin, width, score): (Bound<PyAny>, _, _, _, _) =
            fields.get_slice(0, 5).extract()?;
        let id = read_id(&id)?;
        let mut pick = Pick { id, position, margin, width, score, pair: None, chances: None };
        if fields.len() == 5 {
            return Ok(pick);
        }
        let (pair, chances, own): (Option<Entries>, Option<_>, Option<OriginFields>) =
            fields.get_slice(5, 8).extract()?;
        if let Some((explore, epsilon, rules, pairs)) = own {
            let pairs = pairs.map(|(ids, rows)| {
                Outcome::Ok((
                    ids.iter().map(|id| read_id(&id)).collect::<PyResult<_>>()?,
                    rows.into_iter().map(Row::sparse).collect(),
                ))
            });
            origin = Some(Arc::new(Origin {
                explore: explore.parse()?,
                epsilon,
                rules,
                pairs: pairs.transpose()?,
            }));
        }
        pick.pair = pair.map(|pair| Row::sparse(pair).into());
        pick.chances = chances.zip(origin.clone()).map(|((propensity, exposure), origin)| {
            Chances { propensity, exposure, origin }.into()
        });
        Ok(pick)
    };
    all.into_iter().map(pick).collect()
}

fn read_id(id: &Bound<PyAny>) -> PyResult<Id> {
    id.extract().map(Id::Int).or_else(|_| id.extract::<&str>().map(|it| Id::Str(it.into())))
}
