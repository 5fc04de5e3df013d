//! How a driver comes from a learner or a file and goes back, and how its commands are taken.

pub use super::driver_file::parts as saved_shards;
use super::part::{self, Pieces};
use super::plan::{Plan, deal};
use super::remote::{RemoteStore, Shards};
use super::wire::owner;
use super::{commands, driver_file};
use crate::base::Result;
use crate::base::codec::Sink;
use crate::learner::Learner;
use crate::model::{Local, ShownLabels};

/// A numbered batch of commands. Numbers ascend from 1.
pub struct Commands {
    pub number: u64,
    pub bytes: Vec<u8>,
    /// The shards that must apply it.
    pub shards: Vec<usize>,
}

/// A driver whose shards have yet to be built.
pub struct Loaded {
    pub driver: Learner,
    pub token: u64,
    /// By shard, the parts that hold its labels.
    pub sources: Vec<Vec<usize>>,
}

/// A driver in a learner's state. `take` gets each piece of each shard's part.
pub fn split(
    learner: &Learner,
    shards: Shards,
    token: u64,
    take: &mut dyn FnMut(usize, &[u8]) -> Result<()>,
) -> Result<Learner> {
    for (number, labels) in deal(learner, shards.count)?.iter().enumerate() {
        part::write(&learner.model, token, number, labels, &mut |piece| take(number, piece))?;
    }
    let model = &learner.model;
    let store = Box::new(RemoteStore::new(shards, *model.shape(), model.shown.len()));
    Ok(learner.with_model(model.with_store(model.shown.try_clone()?, store)?))
}

/// A learner in a driver's state, given all its shards' parts.
pub fn gather(driver: &Learner, token: u64, pieces: Pieces) -> Result<Learner> {
    let store = Box::new(Local::new(*driver.model.shape()));
    let mut model = driver.model.with_store(ShownLabels::default(), store)?;
    part::read(&mut model, token, &deal(driver, 1)?[0], pieces)?;
    for index in 0..model.shown.len() {
        let own = driver.model.shown.get(model.shown.slots()[index]);
        model.shown.set_recent_shows(index, own.map_or(0.0, |own| own.recent_shows));
    }
    Ok(driver.with_model(model))
}

/// Passes on the bytes of the file that goes with the parts that have this token.
pub fn save(driver: &Learner, token: u64, sink: Sink) -> Result<()> {
    driver_file::save(driver, token, driver.model.store_as::<RemoteStore>()?.shards.count, sink)
}

pub fn load(bytes: &[u8], shards: Shards) -> Result<Loaded> {
    let count = shards.count;
    let mut needed = vec![vec![false; saved_shards(bytes)?]; count];
    let (driver, token) =
        driver_file::load(bytes, shards, |key, part| needed[owner(key, count)][part] = true)?;
    Ok(Loaded { driver, token, sources: needed.iter().map(|parts| flagged(parts)).collect() })
}

/// Each shard's plan, as things stand.
pub fn plans(driver: &Learner, token: u64) -> Result<Vec<Vec<u8>>> {
    let count = driver.model.store_as::<RemoteStore>()?.shards.count;
    let dealt = deal(driver, count)?.into_iter().enumerate();
    dealt.map(|(number, labels)| Plan::write(driver, (number, count), token, &labels)).collect()
}

/// The commands that are waiting. They go on waiting until they are [`delivered`].
pub fn commands(driver: &Learner) -> Result<Option<Commands>> {
    let store = driver.model.store_as::<RemoteStore>()?;
    if store.commands.is_empty() {
        return Ok(None);
    }
    let bytes = commands::write(store.commands.iter().map(|command| &**command))?;
    Ok(Some(Commands { number: store.number, bytes, shards: flagged(&store.concerned) }))
}

pub fn delivered(driver: &mut Learner) -> Result<()> {
    driver.model.store_as_mut().map(RemoteStore::delivered)
}

fn flagged(flags: &[bool]) -> Vec<usize> {
    (0..flags.len()).filter(|&i| flags[i]).collect()
}
