//! Defines the seed from which every deal and every random choice is derived.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
    str::FromStr,
};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

/// Fixes every random choice of a run. It is saved as a string, because JavaScript and jq round large
/// integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Seed(pub u64);

impl Seed {
    pub fn random() -> Seed {
        Seed(RandomState::new().hash_one(()))
    }

    /// The seed of the `index`-th independent stream under this one. Released deals depend on
    /// these values: SplitMix64's output function, applied to the seed and again with the index.
    #[inline]
    pub fn child(self, index: u64) -> Seed {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |word: u64| {
            let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            word ^ (word >> 31)
        };
        Seed(mix(mix(self.0).wrapping_add(index.wrapping_add(1).wrapping_mul(GOLDEN_RATIO))))
    }
}

impl FromStr for Seed {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let complain = |_| anyhow!("`{text}` is not a seed; use a whole number from 0 to {}", u64::MAX);
        super::number::count(text).map(Seed).map_err(complain)
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

saved_as_text!(Seed);
