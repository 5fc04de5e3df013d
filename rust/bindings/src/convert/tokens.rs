//! The names of a row's hashed columns, which only the row itself can give.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use shortlist_core::hash::token_column;
use shortlist_core::input::{Features, Kind};
use shortlist_core::learner::Tokens;

use super::encode::{each_id, each_value, words};
use super::rows::RowReader;
use crate::errors::Outcome;

impl RowReader {
    /// For a row that has been read. Tokens that share a column are joined by " | ".
    pub fn tokens(&self, x: &Bound<PyAny>) -> Outcome<Tokens> {
        let mut tokens = Tokens::new();
        let mut note = |column: u32, token: String| {
            let known = tokens.entry(column).or_insert_with(|| token.clone());
            if known.len() < 200 && !known.split(" | ").any(|other| other == token) {
                *known = format!("{known} | {token}");
            }
            Outcome::Ok(())
        };
        let named: Vec<(String, Bound<PyAny>)> = match (&*self.features, self.plain(x)?) {
            (Features::Count(_) | Features::Grown(_), _) => Vec::new(),
            (_, plain) if plain.is_instance_of::<PyDict>() => {
                let given = plain.cast_into::<PyDict>().map_err(PyErr::from)?;
                self.dict(&given)?.1.unwrap_or(given).items().extract()?
            }
            (Features::Hashed(hashed), plain) if plain.is_instance_of::<PyList>() => {
                for token in plain.extract::<Vec<String>>()? {
                    note(token_column(&token, hashed.buckets), token)?;
                }
                Vec::new()
            }
            (Features::Named(schema), plain)
                if plain.is_instance_of::<PyList>()
                    && self.by_name(&plain.extract::<Vec<_>>()?)?.is_some() =>
            {
                schema
                    .columns()
                    .iter()
                    .map(|column| column.name.clone())
                    .zip(plain.extract::<Vec<_>>()?)
                    .collect()
            }
            _ => Vec::new(),
        };
        for (name, value) in named {
            match &*self.features {
                Features::Named(schema) => {
                    let Some(feature) = schema.find(&name) else { continue };
                    let Kind::Text(buckets) = schema.columns()[feature].kind else { continue };
                    words(&value, String::new, |word| {
                        note(
                            schema.start(feature) + token_column(word, buckets),
                            format!("{name}={word}"),
                        )
                    })?;
                }
                Features::Hashed(hashed) if hashed.text.contains(&name) => {
                    words(&value, String::new, |word| {
                        let token = format!("{name}={word}");
                        note(token_column(&token, hashed.buckets), token)
                    })?;
                }
                Features::Hashed(hashed) if hashed.ids.contains(&name) => {
                    each_id(&value, String::new, |id| {
                        let token = format!("{name}={id}");
                        note(token_column(&token, hashed.buckets), token)
                    })?;
                }
                Features::Hashed(hashed) => each_value(&value, |value| {
                    let mut entries = Vec::new();
                    self.encoder.hash(hashed, &name, value, &mut entries)?;
                    let is_token = value.is_instance_of::<PyString>();
                    let token = if is_token { format!("{name}={value}") } else { name.clone() };
                    entries.first().map_or(Ok(()), |entry| note(entry.0, token))
                })?,
                _ => {}
            }
        }
        Ok(tokens)
    }

    fn plain<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if x.is_instance_of::<super::rows::LoggedRow>() {
            Ok(x.clone())
        } else {
            self.ask(x.py(), "row", (x,))
        }
    }
}
