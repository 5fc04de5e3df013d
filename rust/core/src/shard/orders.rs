//! Changes, as a driver writes them and as a shard carries them out. All shards get the same
//! bytes, and each passes over the labels that are not its own.

use super::Shard;
use super::relay::owner;
use super::wire::message;
use crate::catalogue::{Slot, Tag};
use crate::format::{Kind, Reader, Writer};
use crate::model::{Feedback, Scratch};
use crate::scaling::Scaled;
use crate::store::Point;
use crate::{Result, Watch};

const ORDERS: Kind = message(*b"SHORTORD");

pub(super) enum Order {
    /// Forget everything, since the warm-up learns it again.
    Reset {
        diagonal: bool,
    },
    /// A round. `admitted` are those of its labels that are shown for the first time.
    Learn {
        row: Scaled,
        admitted: Vec<Tag>,
        feedback: Vec<Feedback>,
    },
    Decay {
        keep: f64,
    },
    Remove {
        slots: Vec<Slot>,
    },
}

pub(super) fn write(orders: &[Order]) -> Result<Vec<u8>> {
    ORDERS.bytes(|out| {
        out.size(orders.len());
        for order in orders {
            match order {
                Order::Reset { diagonal } => {
                    out.u8(0);
                    out.bool(*diagonal);
                }
                Order::Learn { row, admitted, feedback } => {
                    out.u8(1);
                    out.scaled(row);
                    out.list(admitted.iter().copied(), Writer::tag);
                    out.list(feedback.iter(), |out, seen| {
                        out.u32(seen.slot);
                        out.option(Some(seen.reward).filter(|&y| y != 0.0), Writer::f64);
                        out.option(Some(seen.look).filter(|&e| e != 1.0), Writer::f64);
                    });
                }
                Order::Decay { keep } => {
                    out.u8(2);
                    out.f64(*keep);
                }
                Order::Remove { slots } => {
                    out.u8(3);
                    out.list(slots.iter().copied(), Writer::u32);
                }
            }
            out.pause()?;
        }
        Ok(())
    })
}

impl Shard {
    /// Carries out a batch of orders. After an error, the shard must be built again.
    pub fn obey(&mut self, orders: &[u8]) -> Result<()> {
        let mut from = Reader::new(ORDERS, orders)?;
        let (mut point, mut scratch) = Default::default();
        for _ in 0..from.count(2)? {
            match from.u8()? {
                0 => self.model = self.model.successor(self.features, from.bool()?),
                1 => self.learn(&mut from, &mut point, &mut scratch)?,
                2 => self.model.decay(from.f64_in(0.0, 1.0)?, &mut Watch::none())?,
                3 => self.model.remove(&from.list(4, Reader::slot)?),
                _ => return Err(from.damaged("an order is of no known kind")),
            }
        }
        from.finish()
    }

    fn learn(&mut self, from: &mut Reader, point: &mut Point, scratch: &mut Scratch) -> Result<()> {
        from.scaled_into(self.features, &mut point.scaled)?;
        let mut admitted = from.list(20, Reader::tag)?;
        admitted.retain(|&tag| owner(tag, self.among) == self.index);
        admitted.sort_unstable_by_key(|tag| tag.slot);
        let find = |slot| admitted.binary_search_by_key(&slot, |tag| tag.slot);
        let mut feedback = from.list(6, |from| {
            let (slot, reward) = (from.slot()?, from.option(Reader::f64)?.unwrap_or(0.0));
            Ok(Feedback { slot, reward, look: from.option(Reader::f64)?.unwrap_or(1.0) })
        })?;
        feedback
            .retain(|seen| self.model.roster.seat(seen.slot).is_some() || find(seen.slot).is_ok());
        let tag = |slot| admitted[find(slot).expect("a label with no seat was just admitted")];
        self.model.learn(point, &feedback, tag, scratch, &mut Watch::none())
    }
}
