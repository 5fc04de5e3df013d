//! Learning rounds in a local store.

use super::kernels::Kernels;
use crate::base::{Result, Watch, reserve};
use crate::model::buffers::StepBuffers;
use crate::model::shown::ShownLabels;
use crate::model::store::Round;
use crate::rule::{Moments, PaperRule, Rule, Step};

/// Which labels a round projects is known only once the rounds before it are learned. So of several
/// rounds, a diagonal store may still have to allocate for them as it learns.
pub(super) fn make_room(
    store: &mut impl Kernels,
    rule: &Rule,
    shown: &ShownLabels,
    rounds: &[Round],
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<()> {
    if let [round] = rounds {
        return place(store, rule.projects_all(), shown, round, buffers, watch).map(|_| ());
    }
    if rule.projects_all().is_some() {
        buffers.indices.clear();
        buffers.sums.clear();
        reserve(&mut buffers.indices, shown.len(), "an update")?;
        reserve(&mut buffers.sums, shown.len(), "an update")?;
        store.unshare_all()?;
    }
    loop {
        let mut kept = true;
        for round in rounds {
            kept &= place(store, None, shown, round, buffers, watch)?;
        }
        if kept {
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
            place(store, rule.projects_all(), shown, round, buffers, watch)?;
        }
        let seen = &round.feedback;
        if let Rule::Paper(paper) = rule
            && store.shape().diagonal
        {
            let rest = Step { gain: 0.0, curvature: 0.0 };
            let steps = |i: usize, moments| match seen.get(i) {
                Some(seen) => paper.diagonal_steps(moments, seen.reward),
                None => [paper.projection(moments), rest],
            };
            store.step(|i, moments| steps(i, moments)[0], buffers, watch)?;
            store.step(|i, moments| steps(i, moments)[1], buffers, watch)?;
            continue;
        }
        let step = |i: usize, moments: Moments| match rule {
            Rule::Paper(paper) if i >= seen.len() => paper.projection(moments),
            _ => {
                let margin = seen[i].offset + moments.margin;
                rule.step(Moments { margin, ..moments }, seen[i].reward, seen[i].look)
            }
        };
        store.step(step, buffers, watch)?;
    }
    Ok(())
}

/// Places a round's labels, and after them any others that `projecting` moves.
#[inline]
fn place(
    store: &mut impl Kernels,
    projecting: Option<&PaperRule>,
    shown: &ShownLabels,
    round: &Round,
    buffers: &mut StepBuffers,
    watch: &mut Watch,
) -> Result<bool> {
    store.shape().prepare(&round.row, &mut buffers.point)?;
    buffers.indices.clear();
    reserve(&mut buffers.indices, round.feedback.len(), "an update")?;
    buffers.indices.extend(round.feedback.iter().filter_map(|seen| shown.index(seen.slot)));
    if let Some(rule) = projecting {
        add_those_outside(store, rule.radius, shown, buffers)?;
        watch.spend(shown.len() * round.row.values.len())?;
    }
    store.place(buffers, watch)
}

/// Lists the other labels whose margins lie outside the radius.
fn add_those_outside(
    store: &impl Kernels,
    radius: f64,
    shown: &ShownLabels,
    StepBuffers { indices, point, sums, .. }: &mut StepBuffers,
) -> Result<()> {
    store.locate(point);
    sums.clear();
    reserve(sums, shown.len(), "an update")?;
    reserve(indices, shown.len() - indices.len(), "an update")?;
    store.margins(point, sums);
    for &index in &*indices {
        sums[index][0] = 0.0;
    }
    let is_outside = |&index: &usize| sums[index][0].abs() > radius && !shown.is_removed(index);
    indices.extend((0..shown.len()).filter(is_outside));
    Ok(())
}
