//! The chance that a request puts a label at a position.

use std::sync::Arc;

use super::compose::{Ask, Way};
use super::rules::Resolved;
use super::{Batch, Learner};
use crate::base::{Id, Result, Watch, copy_of, ensure, filled, memory, vec_with_room};
use crate::catalogue::Slot;
use crate::input::{Matrix, Row};
use crate::model::Lookup;
use crate::model::search::{Bonus, Candidate, Filter, Search};
use crate::policy::propensity::{self, Score};
use crate::policy::{Block, Explore, Request};
use crate::rule::{LogShows, Moments};
use crate::slate::{Chances, Length, Origin, Pick, Ragged};

/// The integral leaves out tails below this, but a label that was drawn had some chance.
const LEAST_PROPENSITY: f64 = 1e-7;

/// Where a request may put each label that it can show.
#[derive(Debug, Clone, Default)]
pub struct PositionChances {
    /// The slate's length.
    pub positions: usize,
    pub labels: Vec<Id>,
    /// For one label after another, the chance of each position.
    pub chances: Vec<f64>,
}

impl PositionChances {
    pub fn rows(&self) -> impl Iterator<Item = (&Id, &[f64])> {
        self.labels.iter().zip(self.chances.chunks(self.positions.max(1)))
    }
}

impl Learner {
    /// The labels are in label order if the slate is random, and else they are the slate.
    pub fn position_chances(
        &self,
        row: &Row,
        request: &Request,
        watch: &mut Watch,
    ) -> Result<PositionChances> {
        let way = Way { propensities: true, ..Way::of(request) };
        let ask = self.ask_one(row, request, way)?;
        let own = self.own_slate(&ask, way)?;
        let mut slots: Vec<Slot> = own.iter().map(|label| label.slot).collect();
        if way.epsilon > 0.0 || way.explore == Explore::Sample {
            slots = copy_of(
                if let Filter::Only(slots) = &ask.filter { slots } else { self.catalogue.order() },
                "labels",
            )?;
            slots.retain(|&slot| ask.filter.allows(slot));
            slots.extend(ask.rules.pins.iter().map(|pin| pin.1));
            slots.sort_unstable_by_key(|&slot| self.catalogue.position(slot));
        }
        let mut labels = vec_with_room(slots.len(), "labels")?;
        labels.extend(slots.iter().map(|&slot| self.catalogue.id(slot).clone()));
        Ok(PositionChances {
            positions: own.len(),
            labels,
            chances: self.chances(&ask, way, &own, &slots, watch)?,
        })
    }

    /// The chance that each of `shown` comes at its position, for a slate of that length if the
    /// size is fixed.
    pub fn propensities(
        &self,
        row: &Row,
        request: &Request,
        shown: &[Id],
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let mut slots = vec_with_room(shown.len(), "a slate")?;
        for id in shown {
            slots.push(self.slot("shown", id, self.options.unknown)?);
        }
        super::labels::check_distinct(shown)?;
        let least = request
            .rules
            .pins
            .iter()
            .map(|pin| pin.0.saturating_add(1))
            .fold(shown.len(), usize::max);
        let size = matches!(self.options.length, Length::Fixed(_)).then_some(least);
        let (request, way) =
            (Request { size, ..request.clone() }, Way { propensities: true, ..Way::of(request) });
        let ask = self.ask_one(row, &request, way)?;
        let own = self.own_slate(&ask, way)?;
        let known: Vec<Slot> = slots.iter().flatten().copied().collect();
        let chances = self.chances(&ask, way, &own, &known, watch)?;
        let mut rows = chances.chunks(own.len().max(1));
        Ok(slots
            .iter()
            .enumerate()
            .map(|(j, slot)| slot.and_then(|_| rows.next()?.get(j).copied()).unwrap_or(0.0))
            .collect())
    }

    /// The same for each row, padded with NaN to the length that comes with them.
    pub fn propensities_many(
        &self,
        rows: &Matrix,
        batch: &Batch,
        shown: &Ragged<Id>,
        watch: &mut Watch,
    ) -> Result<(Vec<f64>, usize)> {
        self.inputs.row.check_columns("X", rows)?;
        batch.check(rows.rows())?;
        ensure!(
            shown.len() == rows.rows(),
            "shown has {} rows, but X has {}",
            shown.len(),
            rows.rows()
        );
        let (longest, mut row) =
            (shown.lists().map(<[Id]>::len).max().unwrap_or(0), Row::default());
        let mut all = filled(f64::NAN, shown.len().saturating_mul(longest), "propensities")?;
        for (i, shown) in shown.lists().enumerate() {
            let request = batch.request(i);
            let own = rows
                .read(i, &mut row)
                .and_then(|()| self.propensities(&row, &request, shown, watch));
            all[i * longest..][..shown.len()]
                .copy_from_slice(&own.map_err(|error| error.in_row(i))?);
            watch.spend(self.select_work(row.stored(), &request))?;
        }
        Ok((all, longest))
    }

    fn own_slate(&self, ask: &Ask, way: Way) -> Result<Vec<Candidate>> {
        super::with_buffers(&super::select::BLOCK, |block| {
            Ok(self.own_slates(std::slice::from_ref(ask), way, block, 1)?.0.remove(0))
        })
    }

    /// Refuses a request whose propensities cannot be worked out.
    pub(super) fn check_propensities(&self, way: Way, rules: &Resolved) -> Result<()> {
        let sampled = way.explore == Explore::Sample;
        ensure!(
            rules.groups.is_none() || (!sampled && way.epsilon == 0.0),
            "propensities cannot be worked out for a random slate with groups, in which each label's chance depends on the others that were drawn: leave out groups, or explore without a sample or epsilon"
        );
        ensure!(
            !sampled || matches!(self.options.length, Length::Fixed(_)),
            "propensities cannot be worked out for a sample with a chosen length, which depends on every draw: explore with epsilon instead"
        );
        ensure!(
            !sampled || rules.values.is_none(),
            "propensities cannot be worked out for a sample with values, under which the scores are not normal: explore with epsilon instead"
        );
        Ok(())
    }

    /// Gives a slate's picks their chances. `own` is the slate that the rule itself chose.
    pub(super) fn add_chances(
        &self,
        ask: &Ask,
        way: Way,
        own: &[Candidate],
        slate: &[Candidate],
        picks: &mut [Pick],
    ) -> Result<()> {
        let mut pairs = None;
        if let Some(rows) = ask.given.pairs {
            memory::check_total(rows.iter().map(|row| 64 + row.nbytes()).sum(), "pair features")?;
            let ids =
                ask.given.eligible.map_or_else(|| self.labels().cloned().collect(), <[_]>::to_vec);
            pairs = Some((ids, rows.to_vec()));
        }
        let rules = ask.given.rules.kinds();
        let origin = Arc::new(Origin { explore: way.explore, epsilon: way.epsilon, rules, pairs });
        let slots: Vec<Slot> = slate.iter().map(|label| label.slot).collect();
        let chances = self.chances(ask, way, own, &slots, &mut Watch::none())?;
        for (j, (pick, chances)) in
            picks.iter_mut().zip(chances.chunks(own.len().max(1))).enumerate()
        {
            let propensity = if chances[j] > 0.0 && way.explore != Explore::Sample {
                chances[j]
            } else {
                chances[j].max(LEAST_PROPENSITY)
            };
            let looks = chances.iter().enumerate().map(|(j, chance)| self.options.look(j) * chance);
            let exposure = looks.sum::<f64>().clamp(self.options.look(j) * propensity, 1.0);
            pick.chances = Some(Arc::new(Chances { propensity, exposure, origin: origin.clone() }));
        }
        Ok(())
    }

    /// For each of some distinct labels, the chance of each position of a slate as long as `own`.
    fn chances(
        &self,
        ask: &Ask,
        way: Way,
        own: &[Candidate],
        wanted: &[Slot],
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let is_pinned = |slot: Slot| ask.rules.pins.iter().any(|pin| pin.1 == slot);
        let free: Vec<usize> = (0..own.len()).filter(|&j| !is_pinned(own[j].slot)).collect();
        let mut chances = filled(0.0, wanted.len().saturating_mul(own.len()), "propensities")?;
        let uniform = way.epsilon / ask.filter.count(self.catalogue.len()).max(1) as f64;
        let sampled = way.explore == Explore::Sample && way.epsilon < 1.0 && !free.is_empty();
        let drawn = sampled
            .then(|| self.sampled_chances(ask, way, wanted, free.len(), watch))
            .transpose()?;
        let mut drawn = drawn.as_ref().map(|drawn| drawn.chunks(free.len()));
        for (&slot, chances) in wanted.iter().zip(chances.chunks_mut(own.len().max(1))) {
            if !ask.filter.allows(slot) {
                own.iter()
                    .zip(chances)
                    .for_each(|(label, chance)| *chance = f64::from(label.slot == slot));
                continue;
            }
            let drawn = drawn.as_mut().and_then(Iterator::next);
            for (i, &j) in free.iter().enumerate() {
                let chosen = drawn.map_or(f64::from(own[j].slot == slot), |drawn| drawn[i]);
                chances[j] = ((1.0 - way.epsilon) * chosen + uniform).min(1.0);
            }
        }
        Ok(chances)
    }

    /// A sample's chances, for those of `wanted` that the filter allows.
    fn sampled_chances(
        &self,
        ask: &Ask,
        way: Way,
        wanted: &[Slot],
        positions: usize,
        watch: &mut Watch,
    ) -> Result<Vec<f64>> {
        let (mut block, shown, filter) = (Block::default(), &self.model.shown, &ask.filter);
        let search = self.add_ask(&mut block, ask, way, filter.clone())?;
        let (prior, rows) = (self.model.shape().prior_moments(&search.point), [search.row.clone()]);
        let mut places = vec_with_room(wanted.len(), "labels")?;
        places.extend(wanted.iter().copied().filter(|&slot| filter.allows(slot)).zip(0..));
        let mut scores = vec_with_room(places.len() + shown.count() + 1, "propensities")?;
        scores.extend(
            places
                .iter()
                .map(|&(slot, _)| Score { is_wanted: true, ..self.score(search, slot, prior) }),
        );
        places.sort_unstable();
        let place =
            |slot: Slot| places.binary_search_by_key(&slot, |it| it.0).ok().map(|at| places[at].1);

        let listed = if let Filter::Only(slots) = filter { Some(&slots[..]) } else { None };
        self.model.store.moments(
            shown,
            Lookup { rows: &rows, slots: listed, spreads: true },
            watch,
            &mut |_, slot, own| {
                if filter.allows(slot) {
                    let score = self.score(search, slot, own);
                    match place(slot) {
                        Some(place) => scores[place] = Score { is_wanted: true, ..score },
                        None => scores.push(score),
                    }
                }
            },
        )?;
        let left = filter.count(self.catalogue.len()) - scores.len();
        let is_left = |&&slot: &&Slot| {
            shown.index(slot).is_none() && filter.allows(slot) && place(slot).is_none()
        };
        for &slot in listed.unwrap_or(self.catalogue.order()).iter().filter(is_left).take(left) {
            let score = self.score(search, slot, prior);
            let stands_for_all = !search.offsets.vary() && !score.is_point();
            memory::reserve(&mut scores, 1, "propensities")?;
            scores.push(Score { count: if stands_for_all { left } else { 1 }, ..score });
            if stands_for_all {
                break;
            }
        }
        propensity::position_chances(&scores, positions, self.model.shape().level, watch)
    }

    /// The distribution of a label's score in a sample, given its own moments.
    #[inline]
    fn score(&self, search: &mut Search, slot: Slot, own: Moments) -> Score {
        let moments = own + search.offsets.of(self.model.rows.as_deref(), slot);
        let shows = self.model.shown.get(slot).map_or(LogShows::NONE, |label| label.log_shows);
        let (middle, spread) = if matches!(search.bonus, Bonus::DrawnAbove(_)) {
            (1.0 / 3.0, 1.0 / 3.0)
        } else {
            (0.0, 1.0)
        };
        let Candidate { score, width, turn, .. } =
            search.candidate(self.catalogue.key(slot), shows, middle, moments);
        Score { mean: score, deviation: spread * width, count: 1, turn, is_wanted: false }
    }
}
