//! Learning rounds in a local store.

use super::kernels::Kernels;
use crate::base::{Result, Watch, reserve};
use crate::model::buffers::{Effort, StepBuffers};
use crate::model::shown::ShownLabels;
use crate::model::store::Round;
use crate::rule::{Moments, PaperRule, Rule};

pub(super) fn make_room(
    store: &mut impl Kernels,
    rule: &Rule,
    shown: &ShownLabels,
    rounds: &[Round],
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<()> {
    if rule.projects_all().is_some() {
        buffers.indices.clear();
        reserve(&mut buffers.indices, shown.len(), "an update")?;
        store.unshare_all()?;
    }
    loop {
        let mut kept = true;
        for round in rounds {
            kept &= place(store, shown, round, buffers, watch)?;
        }
        if kept || rounds.len() == 1 {
            return Ok(());
        }
    }
}

pub(super) fn learn(
    store: &mut impl Kernels,
    rule: &Rule,
    shown: &ShownLabels,
    rounds: &[Round],
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<()> {
    for round in rounds {
        // A single round is still in the buffers.
        if rounds.len() > 1 {
            place(store, shown, round, buffers, watch)?;
        }
        let seen = &round.feedback;
        let step = |i: usize, Moments { margin, spread }| {
            rule.step(
                Moments { margin: seen[i].offset + margin, spread },
                seen[i].reward,
                seen[i].look,
            )
        };
        store.step(step, buffers, watch)?;
        if let Some(rule) = rule.projects_all() {
            project_the_rest(store, rule, shown, round, buffers, watch)?;
        }
    }
    Ok(())
}

#[inline]
fn place(
    store: &mut impl Kernels,
    shown: &ShownLabels,
    round: &Round,
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<bool> {
    store.shape().prepare(&round.row, &mut buffers.point)?;
    buffers.indices.clear();
    reserve(&mut buffers.indices, round.feedback.len(), "an update")?;
    buffers.indices.extend(round.feedback.iter().filter_map(|seen| shown.index(seen.slot)));
    store.place(buffers, watch)
}

/// The paper projects the labels that were not shown, too.
fn project_the_rest(
    store: &mut impl Kernels,
    rule: &PaperRule,
    shown: &ShownLabels,
    round: &Round,
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<()> {
    let StepBuffers { indices, point, .. } = buffers;
    let (stepped, effort) = (indices.len(), &mut Effort::default());
    indices.sort_unstable();
    store.locate(point);
    for index in (0..shown.len()).filter(|&index| !shown.is_removed(index)) {
        if store.ceiling(index, point, effort).margin.abs() > rule.radius
            && indices[..stepped].binary_search(&index).is_err()
        {
            indices.push(index);
        }
    }
    indices.drain(..stepped);
    watch.spend(shown.len() * round.row.values.len())?;
    store.place(buffers, watch)?;
    store.step(|_, moments| rule.projection(moments), buffers, watch)
}
