//! Changes, as a driver writes them and a shard reads them. All shards get the same bytes, and each
//! passes over the labels that are not its own.

use std::sync::Arc;

use super::wire::message;
use crate::base::Result;
use crate::base::codec::{Kind, Reader, Writer};
use crate::catalogue::{LabelKey, Slot};
use crate::input::{MAX_FEATURES, MAX_SIDE_FEATURES, Row};
use crate::model::{Feedback, Refit, Round};
use crate::scaling::Scaler;

const COMMANDS: Kind = message(*b"SHORTCMD");

/// Label features. There are none for a learner that has none.
pub(super) type NewRows = Vec<(Slot, Arc<Row>)>;

pub(super) enum Command {
    /// Forget everything, since the warm-up learns it again.
    Restart {
        diagonal: bool,
        label_scaler: Option<Arc<Scaler>>,
    },
    /// The number of features, and the width and scaler of any label rows.
    Reshape(usize, Option<(usize, Arc<Scaler>)>),
    /// Labels that are about to be shown for the first time.
    Add(Vec<LabelKey>, NewRows),
    Learn(Round),
    Decay {
        keep: f64,
        frees: bool,
    },
    /// Labels that leave, and others' new rows.
    Change(Vec<Slot>, NewRows),
    Refit(Vec<Refit>),
    SetLabelScaler(Arc<Scaler>),
}

pub(super) fn write<'a>(commands: impl ExactSizeIterator<Item = &'a Command>) -> Result<Vec<u8>> {
    COMMANDS.bytes(|out| {
        out.list(commands, write_one);
        Ok(())
    })
}

fn write_one(out: &mut Writer, command: &Command) {
    match command {
        Command::Restart { diagonal, label_scaler } => {
            out.u8(0);
            out.bool(*diagonal);
            out.option(label_scaler.as_deref(), Writer::scaler);
        }
        Command::Reshape(features, labels) => {
            out.u8(9);
            out.u32(*features as u32);
            out.option(labels.as_ref(), |out, (width, scaler)| {
                out.u32(*width as u32);
                out.scaler(scaler);
            });
        }
        Command::Add(keys, rows) => {
            out.u8(1);
            out.list(keys.iter().copied(), Writer::key);
            out.label_rows(rows.iter().map(|(slot, row)| (*slot, row)));
        }
        Command::Learn(Round { row, feedback, .. }) => {
            out.u8(2);
            out.scaled(row);
            out.list(feedback.iter(), |out, seen| {
                out.u32(seen.slot);
                out.option(Some(seen.reward).filter(|&y| y != 0.0), Writer::f64);
                out.option(Some(seen.look).filter(|&e| e != 1.0), Writer::f64);
                out.option(Some(seen.offset).filter(|&o| o != 0.0), Writer::f64);
            });
        }
        Command::Decay { keep, frees } => {
            out.u8(3);
            out.f64(*keep);
            out.bool(*frees);
        }
        Command::Change(slots, rows) => {
            out.u8(4);
            out.list(slots.iter().copied(), Writer::u32);
            out.label_rows(rows.iter().map(|(slot, row)| (*slot, row)));
        }
        Command::Refit(features) => {
            out.u8(5);
            out.list(features.iter(), |out, &Refit { feature, usual }| {
                out.u32(feature);
                out.option(usual, Writer::f64);
            });
        }
        Command::SetLabelScaler(scaler) => {
            out.u8(6);
            out.scaler(scaler);
        }
    }
}

/// Visits the commands in turn, for a model of so many features and label features.
pub(super) fn read(
    bytes: &[u8],
    [mut features, mut label_features]: [usize; 2],
    mut visit: impl FnMut(Command) -> Result<()>,
) -> Result<()> {
    let mut from = Reader::new(COMMANDS, bytes)?;
    for _ in 0..from.count(2)? {
        visit(match from.u8()? {
            0 => Command::Restart {
                diagonal: from.bool()?,
                label_scaler: from.option(|from| from.scaler(label_features))?,
            },
            1 => Command::Add(from.list(20, Reader::key)?, from.label_rows(label_features)?),
            2 => Command::Learn(Round {
                row: from.scaled(features)?,
                feedback: from.list(7, feedback)?,
                ..Round::default()
            }),
            3 => Command::Decay { keep: from.f64_in(0.0, 1.0)?, frees: from.bool()? },
            4 => Command::Change(from.list(4, Reader::slot)?, from.label_rows(label_features)?),
            5 => Command::Refit(from.list(5, |from| {
                let feature = from.ascending(&mut 0, features)?;
                Ok(Refit { feature, usual: from.option(Reader::f64)? })
            })?),
            6 => Command::SetLabelScaler(from.scaler(label_features)?),
            9 => {
                features = from.ascending(&mut { features }, MAX_FEATURES + 1)? as usize;
                let labels = from.option(|from| {
                    label_features =
                        from.ascending(&mut label_features.max(1), MAX_SIDE_FEATURES + 1)? as usize;
                    Ok((label_features, from.scaler(label_features)?))
                })?;
                Command::Reshape(features, labels)
            }
            _ => return Err(from.damaged("a command is of no known kind")),
        })?;
    }
    from.finish()
}

fn feedback(from: &mut Reader) -> Result<Feedback> {
    let (slot, reward) = (from.slot()?, from.option(Reader::f64)?.unwrap_or(0.0));
    let look = from.option(Reader::f64)?.unwrap_or(1.0);
    Ok(Feedback { slot, reward, look, offset: from.option(Reader::any_f64)?.unwrap_or(0.0) })
}
