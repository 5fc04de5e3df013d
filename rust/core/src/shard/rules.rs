//! A search's values and groups in a query. A table that the row before had is not written again.

use std::sync::Arc;

use crate::base::Result;
use crate::base::codec::{Reader, Writer};
use crate::model::search::{BySlot, Groups, NO_GROUP, Search, Values};
use crate::rule::Rule;

/// The last that were read.
#[derive(Default)]
pub(super) struct Tables {
    values: Option<Arc<BySlot<f64>>>,
    groups: Option<Arc<BySlot<u32>>>,
}

pub(super) fn write(search: &Search, before: Option<&Search>, out: &mut Writer) {
    out.option(search.values.as_ref(), |out, values| {
        let last = before.and_then(|it| it.values.as_ref()).map(|it| &it.of);
        write_table(&values.of, last, out, Writer::f64);
    });
    out.option(search.top.groups(), |out, groups| {
        let last = before.and_then(|it| it.top.groups()).map(|it| &it.of);
        write_table(&groups.of, last, out, Writer::u32);
        out.u32(groups.count as u32);
        out.size(groups.most);
        out.list(groups.taken.iter().copied(), Writer::u32);
    });
}

pub(super) fn read(
    from: &mut Reader,
    rule: Rule,
    last: &mut Tables,
    search: &mut Search,
) -> Result<()> {
    let values = from.option(|from| read_table(from, 1.0, &mut last.values, Reader::f64))?;
    search.values = values.map(|of| Values { of, rule });
    search.top.set_groups(from.option(|from| {
        let of = read_table(from, NO_GROUP, &mut last.groups, Reader::u32)?;
        Ok(Groups {
            of,
            count: from.slot()? as usize,
            most: from.size()?,
            taken: from.list(4, Reader::u32)?,
        })
    })?)
}

fn write_table<'a, T: Copy + PartialEq>(
    table: &Arc<BySlot<T>>,
    last: Option<&Arc<BySlot<T>>>,
    out: &mut Writer<'a>,
    write: impl Fn(&mut Writer<'a>, T),
) {
    let is_new = last.is_none_or(|last| !Arc::ptr_eq(table, last));
    out.option(is_new.then_some(table), |out, table| {
        out.size(table.entries().count());
        for (slot, value) in table.entries() {
            out.u32(slot);
            write(out, value);
        }
    });
}

fn read_table<'a, T: Copy + PartialEq>(
    from: &mut Reader<'a>,
    usual: T,
    last: &mut Option<Arc<BySlot<T>>>,
    read: impl Fn(&mut Reader<'a>) -> Result<T>,
) -> Result<Arc<BySlot<T>>> {
    if let Some(entries) =
        from.option(|from| from.list(8, |from| Ok((from.slot()?, read(from)?))))?
    {
        *last = Some(Arc::new(BySlot::new(usual, &entries)?));
    }
    last.clone().ok_or_else(|| from.damaged("a rule has no table"))
}
