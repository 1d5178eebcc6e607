//! The name by which a case refers to its workload.

use std::{fmt, ops::Deref, str::FromStr};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{ALL, Workload};
use crate::text::listed;

/// One of the workloads, as `--game` and a report name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Game(u8);

impl Game {
    pub const NUMBERS: Game = Game(0);
    pub const CARDS: Game = Game(1);
    pub const STREAM: Game = Game(2);
    pub const PING_PONG: Game = Game(3);
    pub const ONESHOT: Game = Game(4);

    pub fn all() -> impl Iterator<Item = Game> {
        (0..ALL.len() as u8).map(Game)
    }

    pub fn workload(self) -> &'static Workload {
        ALL[usize::from(self.0)]
    }
}

impl Deref for Game {
    type Target = Workload;

    fn deref(&self) -> &Workload {
        self.workload()
    }
}

impl FromStr for Game {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Game> {
        let unknown = || format!("`{text}` is no workload; there are {}", listed(Game::all(), usize::MAX));
        Game::all().find(|game| game.name == text).with_context(unknown)
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

crate::spec::saved_as_text!(Game);
