//! Saves a schedule as one word, and reads it back.

use std::{
    hash::{DefaultHasher, Hasher},
    io::{Read, Write},
    str::FromStr,
    sync::LazyLock,
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use croupier_core::adapter::Order;
use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use serde::{Deserialize, Serialize};

use crate::{AuditError, interleaving::Decision, scenario::Scenario};

/// All that it takes to play a schedule again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Replay {
    build: u64,
    pub queue: String,
    pub flavour: usize,
    pub order: Order,
    pub scenario: Scenario,
    pub decisions: Vec<Decision>,
}

/// A hash of this executable, since a schedule names instructions by their addresses in it.
static BUILD: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    hasher.write(&std::fs::read("/proc/self/exe").unwrap_or_default());
    hasher.finish()
});

impl Replay {
    pub fn new(
        queue: &str,
        flavour: usize,
        order: Order,
        scenario: &Scenario,
        decisions: &[Decision],
    ) -> Replay {
        Replay {
            build: *BUILD,
            queue: queue.into(),
            flavour,
            order,
            scenario: scenario.clone(),
            decisions: decisions.into(),
        }
    }

    pub fn is_of_this_build(&self) -> bool {
        self.build == *BUILD
    }
}

/// One word that a shell leaves alone. Its checksum catches a slip in copying it.
impl std::fmt::Display for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut packed = ZlibEncoder::new(Vec::new(), Compression::best());
        packed
            .write_all(serde_json::to_string(self).map_err(|_| std::fmt::Error)?.as_bytes())
            .map_err(|_| std::fmt::Error)?;
        f.write_str(&BASE64_URL_SAFE_NO_PAD.encode(packed.finish().map_err(|_| std::fmt::Error)?))
    }
}

impl FromStr for Replay {
    type Err = AuditError;

    fn from_str(text: &str) -> Result<Replay, Self::Err> {
        const MOST_BYTES: u64 = 1 << 20;
        let read = || {
            // A terminal may have wrapped it.
            let packed = BASE64_URL_SAFE_NO_PAD.decode(text.split_whitespace().collect::<String>()).ok()?;
            let mut json = String::new();
            ZlibDecoder::new(&*packed).take(MOST_BYTES).read_to_string(&mut json).ok()?;
            serde_json::from_str::<Replay>(&json).ok().filter(|replay| !replay.scenario.clients.is_empty())
        };
        read().ok_or_else(|| AuditError::Setup("that is no schedule of this release, or only part of one; copy the whole word from a fault's `again` line".into()))
    }
}
