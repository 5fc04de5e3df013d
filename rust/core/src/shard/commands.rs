//! Changes, as a driver writes them and a shard reads them. All shards get the same bytes, and each
//! passes over the labels that are not its own.

use super::wire::message;
use crate::base::Result;
use crate::base::codec::{Kind, Reader, Writer};
use crate::catalogue::{LabelKey, Slot};
use crate::model::{Feedback, Round};

const COMMANDS: Kind = message(*b"SHORTCMD");

pub(super) enum Command {
    /// Forget everything, since the warm-up learns it again.
    Restart {
        diagonal: bool,
    },
    /// Labels that are about to be shown for the first time.
    Add(Vec<LabelKey>),
    Learn(Round),
    Decay {
        keep: f64,
        frees: bool,
    },
    Remove(Vec<Slot>),
}

pub(super) fn write<'a>(commands: impl ExactSizeIterator<Item = &'a Command>) -> Result<Vec<u8>> {
    COMMANDS.bytes(|out| {
        out.list(commands, write_one);
        Ok(())
    })
}

fn write_one(out: &mut Writer, command: &Command) {
    match command {
        Command::Restart { diagonal } => {
            out.u8(0);
            out.bool(*diagonal);
        }
        Command::Add(keys) => {
            out.u8(1);
            out.list(keys.iter().copied(), Writer::key);
        }
        Command::Learn(Round { row, feedback }) => {
            out.u8(2);
            out.scaled(row);
            out.list(feedback.iter(), |out, seen| {
                out.u32(seen.slot);
                out.option(Some(seen.reward).filter(|&y| y != 0.0), Writer::f64);
                out.option(Some(seen.look).filter(|&e| e != 1.0), Writer::f64);
            });
        }
        Command::Decay { keep, frees } => {
            out.u8(3);
            out.f64(*keep);
            out.bool(*frees);
        }
        Command::Remove(slots) => {
            out.u8(4);
            out.list(slots.iter().copied(), Writer::u32);
        }
    }
}

/// Visits the commands in turn, for a model of so many features.
pub(super) fn read(
    bytes: &[u8],
    features: usize,
    mut visit: impl FnMut(Command) -> Result<()>,
) -> Result<()> {
    let mut from = Reader::new(COMMANDS, bytes)?;
    for _ in 0..from.count(2)? {
        visit(match from.u8()? {
            0 => Command::Restart { diagonal: from.bool()? },
            1 => Command::Add(from.list(20, Reader::key)?),
            2 => Command::Learn(Round {
                row: from.scaled(features)?,
                feedback: from.list(6, feedback)?,
            }),
            3 => Command::Decay { keep: from.f64_in(0.0, 1.0)?, frees: from.bool()? },
            4 => Command::Remove(from.list(4, Reader::slot)?),
            _ => return Err(from.damaged("a command is of no known kind")),
        })?;
    }
    from.finish()
}

fn feedback(from: &mut Reader) -> Result<Feedback> {
    let (slot, reward) = (from.slot()?, from.option(Reader::f64)?.unwrap_or(0.0));
    Ok(Feedback { slot, reward, look: from.option(Reader::f64)?.unwrap_or(1.0) })
}
