//! Business rules, from ids and the names of label features to slots.

use std::sync::Arc;

use once_cell::race::OnceBox;

use super::Learner;
use super::options::Unknown;
use crate::base::{Error, Id, MAX_VALUE, Result, copy_of, ensure, filled, quoted, vec_with_room};
use crate::catalogue::Slot;
use crate::input::{Features, Kind};
use crate::model::search::{BySlot, Filter, Groups, NO_GROUP, Values};
use crate::policy::{ByLabel, Rules};
use crate::slate::Length;

/// Label features by slot, each gathered when a rule first names it.
#[derive(Clone, Default)]
pub(crate) struct Gathered(Arc<OnceBox<Vec<OnceBox<Column>>>>);

enum Column {
    Values(Arc<BySlot<f64>>),
    Groups(Grouping),
}

#[derive(Clone)]
struct Grouping {
    of: Arc<BySlot<u32>>,
    /// How many labels each group has.
    sizes: Arc<Vec<u32>>,
}

impl Grouping {
    fn new(of: Arc<BySlot<u32>>, count: usize) -> Result<Self> {
        let mut sizes = filled(0, count, "groups")?;
        of.entries().for_each(|(_, group)| sizes[group as usize] += 1);
        Ok(Self { of, sizes: Arc::new(sizes) })
    }
}

impl Gathered {
    pub fn nbytes(&self) -> usize {
        let nbytes = |column: &Column| match column {
            Column::Values(values) => values.nbytes(),
            Column::Groups(groups) => groups.of.nbytes(),
        };
        self.0.get().into_iter().flatten().filter_map(OnceBox::get).map(nbytes).sum()
    }
}

/// A request's [`Rules`], for one learner as it stands.
#[derive(Clone, Default)]
pub(super) struct Resolved {
    /// By ascending position.
    pub pins: Vec<(usize, Slot)>,
    pub values: Option<Values>,
    pub groups: Option<Groups>,
    grouping: Option<Grouping>,
}

impl Resolved {
    /// The longest slate that the caps leave of so many labels. A search for a longer one would
    /// never have a threshold.
    pub fn longest(&self, labels: usize) -> usize {
        let Some((groups, grouping)) = self.groups.as_ref().zip(self.grouping.as_ref()) else {
            return usize::MAX;
        };
        let surplus = |&size: &u32| (size as usize).saturating_sub(groups.most);
        labels - grouping.sizes.iter().map(surplus).sum::<usize>()
    }
}

impl Learner {
    /// Takes the pinned labels out of the filter. `before` is the row before, whose tables may serve.
    pub(super) fn resolve(
        &self,
        rules: &Rules,
        size: Option<usize>,
        filter: &mut Filter,
        before: Option<(&Rules, &Resolved)>,
    ) -> Result<Resolved> {
        let pins = self.pins(&rules.pins, size.unwrap_or(self.options.length.most()), filter)?;
        let values = rules.values.as_ref().map(|given| {
            let same =
                before.filter(|it| it.0.values.as_ref().is_some_and(|it| Arc::ptr_eq(it, given)));
            same.and_then(|it| it.1.values.clone()).map_or_else(|| self.label_values(given), Ok)
        });
        let values = values.transpose()?;
        let Some((given, most)) = &rules.groups else {
            return Ok(Resolved { pins, values, groups: None, grouping: None });
        };
        ensure!(*most > 0, "max_per_group is 0: it must be at least 1; exclude leaves labels out");
        let same =
            before.filter(|it| it.0.groups.as_ref().is_some_and(|it| Arc::ptr_eq(&it.0, given)));
        let same = same.and_then(|it| it.1.grouping.clone());
        let grouping = same.map_or_else(|| self.label_groups(given), Ok)?;
        let (of, count) = (grouping.of.clone(), grouping.sizes.len());
        let mut taken: Vec<_> =
            pins.iter().map(|pin| of.get(pin.1)).filter(|&it| it != NO_GROUP).collect();
        taken.sort_unstable();
        let crowded = taken.chunk_by(PartialEq::eq).map(<[_]>::len).max().unwrap_or(0);
        ensure!(
            crowded <= *most,
            "pin has {crowded} labels of one group, but max_per_group is {most}"
        );
        let groups = Some(Groups { of, count, most: *most, taken });
        Ok(Resolved { pins, values, groups, grouping: Some(grouping) })
    }

    fn pins(
        &self,
        given: &[(usize, Id)],
        most: usize,
        filter: &mut Filter,
    ) -> Result<Vec<(usize, Slot)>> {
        if given.is_empty() {
            return Ok(Vec::new());
        }
        let mut pins = vec_with_room(given.len(), "pins")?;
        for (position, id) in given {
            ensure!(
                *position < most,
                "pin has the position {position}, but a slate has at most {most} labels, counted from 0"
            );
            let Some(slot) = self.slot("pin", id, self.options.unknown)? else { continue };
            ensure!(
                filter.allows(slot),
                "the label {id} is pinned, but it is excluded or not eligible: allow it, or do not pin it"
            );
            pins.push((*position, slot));
        }
        pins.sort_unstable();
        let mut slots: Vec<_> = pins.iter().map(|pin| pin.1).collect();
        slots.sort_unstable();
        ensure!(pins.is_sorted_by(|a, b| a.0 < b.0), "pin has two labels at one position");
        if let Some(twins) = slots.windows(2).find(|twins| twins[0] == twins[1]) {
            ensure!(
                false,
                "pin repeats the label {}: a slate has each once",
                self.catalogue.id(twins[0])
            );
        }
        *filter = match &*filter {
            Filter::Any => Filter::Except(Arc::new(slots)),
            Filter::Except(others) => {
                crate::base::reserve(&mut slots, others.len(), "labels")?;
                slots.extend(others.iter());
                slots.sort_unstable();
                Filter::Except(Arc::new(slots))
            }
            Filter::Only(allowed) => {
                let mut allowed = copy_of(allowed, "labels")?;
                allowed.retain(|slot| slots.binary_search(slot).is_err());
                Filter::Only(Arc::new(allowed))
            }
        };
        Ok(pins)
    }

    fn listed<T: Copy + PartialEq>(
        &self,
        name: &str,
        usual: T,
        given: &[(Id, T)],
        unknown: Unknown,
    ) -> Result<Arc<BySlot<T>>> {
        let mut entries = vec_with_room(given.len(), "a rule")?;
        for (id, value) in given {
            entries.extend(self.slot(name, id, unknown)?.map(|slot| (slot, *value)));
        }
        BySlot::new(usual, &entries).map(Arc::new)
    }

    fn label_values(&self, given: &ByLabel<f64>) -> Result<Values> {
        ensure!(
            matches!(self.options.length, Length::Fixed(_)),
            "values needs a fixed size: miss_cost chooses a length by what a miss costs, which is the same for every label"
        );
        let of = match given {
            ByLabel::Listed(values) => {
                values.iter().try_for_each(|(id, value)| check_value(id, *value))?;
                self.listed("values", 1.0, values, self.options.unknown)?
            }
            ByLabel::Feature(name) => match self.gathered("values", name, true)? {
                Column::Values(values) => values.clone(),
                Column::Groups(_) => unreachable!("a number is gathered as values"),
            },
        };
        Ok(Values { of, rule: self.options.rule })
    }

    fn label_groups(&self, given: &ByLabel<u32>) -> Result<Grouping> {
        match given {
            ByLabel::Listed(groups) => {
                let count = groups.iter().map(|entry| entry.1 as usize + 1).max().unwrap_or(0);
                Grouping::new(self.listed("groups", NO_GROUP, groups, self.options.unknown)?, count)
            }
            ByLabel::Feature(name) => match self.gathered("groups", name, false)? {
                Column::Groups(grouping) => Ok(grouping.clone()),
                Column::Values(_) => unreachable!("categories are gathered as groups"),
            },
        }
    }

    /// A label feature by slot.
    fn gathered(&self, argument: &str, name: &str, numeric: bool) -> Result<&Column> {
        let refusal = |why: &str| {
            Error::Value(format!(
                "{argument} is {}, {why}; or give a mapping from ids",
                quoted(name)
            ))
        };
        let Some(Features::Named(schema)) = self.inputs.label.as_deref() else {
            return Err(refusal("but the learner has no named label_features: build it with some"));
        };
        let feature =
            schema.find(name).ok_or_else(|| refusal("which is no label feature: name one"))?;
        let (start, width) = match &schema.columns()[feature].kind {
            Kind::Number if numeric => (schema.start(feature), 1),
            Kind::Categories { listed, .. } if !numeric => (schema.start(feature), listed.len()),
            _ if numeric => {
                return Err(refusal("which is not a number: name a numeric label feature"));
            }
            _ => return Err(refusal("which has no categories: name a categorical label feature")),
        };
        let all = self
            .gathered
            .0
            .get_or_init(|| Box::new(schema.columns().iter().map(|_| OnceBox::new()).collect()));
        let rows = || self.catalogue.order().iter().copied().zip(self.all_label_rows());
        all[feature].get_or_try_init(|| {
            if numeric {
                let mut values = vec_with_room(self.catalogue.len(), "a rule")?;
                values.extend(rows().map(|(slot, row)| (slot, row.value(start))).filter(|it| !it.1.is_nan()));
                values.iter().try_for_each(|&(slot, value)| check_value(self.catalogue.id(slot), value))?;
                return Ok(Box::new(Column::Values(Arc::new(BySlot::new(1.0, &values)?))));
            }
            let mut groups = vec_with_room(self.catalogue.len(), "a rule")?;
            for (slot, row) in rows() {
                let mut own = row.nonzeros().filter(|it| !it.1.is_nan()).filter_map(|it| schema.category_number(feature, it.0));
                groups.extend(own.next().map(|group| (slot, group)));
                ensure!(
                    own.next().is_none(),
                    "groups is {}, in which the label {} has several categories, but a label can be in only one group",
                    quoted(name),
                    self.catalogue.id(slot)
                );
            }
            let of = Arc::new(BySlot::new(NO_GROUP, &groups)?);
            Ok(Box::new(Column::Groups(Grouping::new(of, width)?)))
        })
    }
}

fn check_value(id: &Id, value: f64) -> Result<()> {
    ensure!(
        (0.0..=MAX_VALUE).contains(&value),
        "values gives the label {id} the value {value:?}: it must be from 0 to 1e30"
    );
    Ok(())
}
