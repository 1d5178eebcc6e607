//! Parses and prints the values of `--pin`.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// Which CPUs a table's threads may use, always within the inherited mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Pin {
    None,
    Spread,
    Dealer,
}

impl FromStr for Pin {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [Pin::None, Pin::Spread, Pin::Dealer].into_iter().find(|pin| pin.to_string() == text);
        named.with_context(|| format!("`{text}` is no way to pin; use none, spread or dealer"))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Pin::None => "none",
            Pin::Spread => "spread",
            Pin::Dealer => "dealer",
        })
    }
}
