//! Parses and prints the values of `--shard`, which splits a sweep among machines.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::limits;

/// Every `count`-th case of a sweep, from the one at `index`. It takes whole cases, so that the
/// strategies being compared share a host.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let halves =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) =
            halves.with_context(|| format!("`{text}` is not a shard; write I/K, like 0/4"))?;
        let count = limits::within("the number of shards", count, limits::CELLS)? as usize;
        if index >= count {
            bail!("there is no shard {index} of {count}; I runs from 0 to {}", count - 1);
        }
        Ok(Shard { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

saved_as_text!(Shard);
