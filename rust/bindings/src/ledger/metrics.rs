//! A ledger's metrics as Python sees them.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use shortlist_core::input::Features;
use shortlist_core::learner::Inputs;
use shortlist_core::ledger::Metrics;

pub fn to_dict<'py>(
    py: Python<'py>,
    metrics: Metrics,
    inputs: &Inputs,
) -> PyResult<Bound<'py, PyDict>> {
    let (dict, unmatched) = (PyDict::new(py), PyDict::new(py));
    for ((is_pair_feature, feature), rows) in metrics.unmatched {
        let (features, prefix) = if is_pair_feature {
            (inputs.pair.as_deref(), "pairs.")
        } else {
            (Some(&*inputs.row), "")
        };
        if let Some(Features::Named(schema)) = features
            && let Some(column) = schema.columns().get(feature as usize)
        {
            unmatched.set_item(format!("{prefix}{}", column.name), rows)?;
        }
    }
    dict.set_item("decisions", metrics.decisions)?;
    dict.set_item("shows", metrics.shows)?;
    dict.set_item("clicks", metrics.clicks)?;
    dict.set_item("click_rate", metrics.click_rate)?;
    dict.set_item("click_rate_by_position", metrics.click_rate_by_position)?;
    dict.set_item("mean_estimate", metrics.mean_estimate)?;
    dict.set_item("log_loss", metrics.log_loss)?;
    dict.set_item("constant_log_loss", metrics.constant_log_loss)?;
    dict.set_item("labels_shown", metrics.labels_shown)?;
    dict.set_item("unmatched_categories", unmatched)?;
    Ok(dict)
}
