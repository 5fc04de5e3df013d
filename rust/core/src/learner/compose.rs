//! The slates of requests that ask for more than the best labels: business rules, `epsilon`, or
//! propensities. Each stage is one search for all the rows, and so one query to any shards.

use std::sync::Arc;

use super::Learner;
use super::rules::Resolved;
use crate::base::{Id, Result, copy_of, ensure, vec_with_room};
use crate::catalogue::Slot;
use crate::input::Row;
use crate::model::search::{Candidate, Filter, Search};
use crate::policy::uniform::Uniform;
use crate::policy::{Block, Explore, Pinned, Request, Rules, insert_pinned};
use crate::slate::{Length, Pick};

/// What all the rows of a batch have in common.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub explore: Explore,
    pub epsilon: f64,
    pub seed: u64,
    pub propensities: bool,
}

/// One row's request, as it was given.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    /// The row's number in its batch.
    pub number: usize,
    pub size: Option<usize>,
    pub eligible: Option<&'a [Id]>,
    pub pairs: Option<&'a [Row]>,
    pub rules: &'a Rules,
}

/// The same, checked.
pub(super) struct Ask<'a> {
    pub given: Given<'a>,
    pub row: Row,
    /// The labels that may fill the positions that are not pinned.
    pub filter: Filter,
    pub pairs: Vec<(Slot, &'a Row)>,
    pub rules: Resolved,
}

impl Way {
    #[inline]
    pub fn of(request: &Request) -> Self {
        let Request { explore, epsilon, seed, propensities, .. } = *request;
        Self { explore, epsilon, seed, propensities }
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        self.epsilon == 0.0 && !self.propensities
    }

    pub fn check(self) -> Result<()> {
        ensure!(
            (0.0..=1.0).contains(&self.epsilon),
            "epsilon is {:?}: it must be from 0 to 1",
            self.epsilon
        );
        Ok(())
    }
}

impl Learner {
    /// Refuses the `epsilon` and the rules of a request that has no filter.
    pub fn check_rules(&self, request: &Request) -> Result<()> {
        Way::of(request).check()?;
        self.resolve(&request.rules, request.size, &mut Filter::Any, None).map(|_| ())
    }

    pub(super) fn ask_one<'a>(&self, row: &Row, request: &'a Request, way: Way) -> Result<Ask<'a>> {
        way.check()?;
        let (eligible, pairs) = (request.eligible.as_deref(), request.pairs.as_deref());
        let given = Given { number: 0, size: request.size, eligible, pairs, rules: &request.rules };
        self.ask(row.clone(), given, self.filter(eligible, request.exclude.as_deref())?, way, None)
    }

    pub(super) fn ask<'a>(
        &self,
        row: Row,
        given: Given<'a>,
        mut filter: Filter,
        way: Way,
        before: Option<&Ask>,
    ) -> Result<Ask<'a>> {
        let pairs = self.pair_rows(given.eligible, given.pairs)?;
        self.wanted(given.size)?;
        self.check_row(&row)?;
        let rules = self.resolve(
            given.rules,
            given.size,
            &mut filter,
            before.map(|it| (it.given.rules, &it.rules)),
        )?;
        if way.propensities {
            self.check_propensities(way, &rules)?;
        }
        Ok(Ask { given, row, filter, pairs, rules })
    }

    pub(super) fn compose(
        &self,
        asks: &[Ask],
        way: Way,
        block: &mut Block,
        threads: usize,
    ) -> Result<Vec<Vec<Pick>>> {
        let (own, pinned) = self.own_slates(asks, way, block, threads)?;
        let mut drawn = Vec::with_capacity(asks.len());
        for (ask, own) in asks.iter().zip(&own) {
            let (mut random, count) =
                (Uniform::new(way.seed, ask.given.number), own.len() - ask.rules.pins.len());
            let count = if random.happens(way.epsilon) { count } else { 0 };
            let draw =
                || random.slate(&self.catalogue, &ask.filter, ask.rules.groups.as_ref(), count);
            drawn.push((count > 0).then(draw).transpose()?.unwrap_or_default());
        }
        let drawn = self.scored(asks, &drawn, way, block, threads)?;
        let mut slates = Vec::with_capacity(asks.len());
        for (((ask, own), pinned), mut drawn) in asks.iter().zip(own).zip(pinned).zip(drawn) {
            let is_drawn = !drawn.is_empty();
            insert_pinned(&mut drawn, &pinned)?;
            let slate = if is_drawn { &drawn } else { &own };
            let mut picks = vec_with_room(slate.len(), "a slate")?;
            picks.extend(self.picks(slate, &ask.pairs));
            if way.propensities {
                self.add_chances(ask, way, &own, slate, &mut picks)?;
            }
            self.note_length(picks.len());
            slates.push(picks);
        }
        Ok(slates)
    }

    /// The slates that the rule itself chooses, and the pinned labels in them.
    pub(super) fn own_slates(
        &self,
        asks: &[Ask],
        way: Way,
        block: &mut Block,
        threads: usize,
    ) -> Result<(Vec<Vec<Candidate>>, Vec<Pinned>)> {
        let pins: Vec<Vec<_>> =
            asks.iter().map(|ask| ask.rules.pins.iter().map(|pin| pin.1).collect()).collect();
        let scored = self.scored(asks, &pins, way, block, threads)?.into_iter().zip(asks);
        let pinned: Vec<Pinned> = scored
            .map(|(labels, ask)| ask.rules.pins.iter().map(|pin| pin.0).zip(labels).collect())
            .collect();
        block.clear();
        for (ask, pinned) in asks.iter().zip(&pinned) {
            let search = self.add_ask(block, ask, way, ask.filter.clone())?;
            let (mut keep, mut floor) = self.wanted(ask.given.size)?;
            if let (Length::Chosen(costs), Some(last)) = (&self.options.length, pinned.last()) {
                // Labels that would not be worth showing may be needed before a pin.
                keep =
                    last.0.max(costs.min_size).saturating_add(16).min(self.options.length.most());
                floor = f64::NEG_INFINITY;
            } else if let Length::Fixed(_) = self.options.length {
                keep = keep.min(ask.rules.longest(self.catalogue.len()));
            }
            search.top.set_groups(ask.rules.groups.clone())?;
            search.top.reset(keep - pinned.len(), floor);
            block.last().1.clone_from(pinned);
        }
        block.choose(&self.model, &self.catalogue, &self.options.length, threads)?;
        Ok((block.slates().map(|slate| copy_of(slate, "a slate")).collect::<Result<_>>()?, pinned))
    }

    pub(super) fn add_ask<'b>(
        &self,
        block: &'b mut Block,
        ask: &Ask,
        way: Way,
        filter: Filter,
    ) -> Result<&'b mut Search> {
        let bonus = way.explore.bonus(&self.options.rule, way.seed, ask.given.number);
        self.add_row(
            block,
            &ask.row,
            self.width_params(),
            bonus,
            (filter, &ask.pairs),
            ask.given.size,
        )?;
        let search = block.last().0;
        search.values.clone_from(&ask.rules.values);
        Ok(search)
    }

    /// For each row, some distinct labels with their scores, in the order given.
    fn scored(
        &self,
        asks: &[Ask],
        labels: &[Vec<Slot>],
        way: Way,
        block: &mut Block,
        threads: usize,
    ) -> Result<Vec<Vec<Candidate>>> {
        block.clear();
        for (ask, slots) in asks.iter().zip(labels).filter(|(_, slots)| !slots.is_empty()) {
            let mut sorted = copy_of(slots, "a slate")?;
            sorted.sort_unstable();
            let search = self.add_ask(block, ask, way, Filter::Only(Arc::new(sorted)))?;
            search.top.reset(slots.len(), f64::NEG_INFINITY);
        }
        block.choose(&self.model, &self.catalogue, &Length::Fixed(usize::MAX), threads)?;
        let mut found = block.slates();
        let in_order = |slots: &Vec<Slot>| {
            let found = if slots.is_empty() { None } else { found.next() };
            let mut found = copy_of(found.unwrap_or_default(), "a slate")?;
            found.sort_unstable_by_key(|label| label.slot);
            let mut labels = vec_with_room(slots.len(), "a slate")?;
            labels.extend(slots.iter().filter_map(|slot| {
                Some(found[found.binary_search_by_key(slot, |it| it.slot).ok()?])
            }));
            Ok(labels)
        };
        labels.iter().map(in_order).collect()
    }
}
