//! Parses and prints the values of `--work`, and says how long each takes.

use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Seed, duration};

const MILLISECOND: u64 = 1_000_000;

/// What a player does while it holds a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub enum Work {
    #[default]
    None,
    Busy {
        ns: u64,
    },
    Sleep {
        unit_ns: u64,
    },
}

impl Work {
    /// The work that the rules prescribe: a sleep of 1 + x ms for the number x.
    pub const FAITHFUL: Work = Work::Sleep { unit_ns: MILLISECOND };

    /// The highest number x that work is done for.
    pub const HIGHEST: u32 = 40;

    /// Gives a stream's item, which has no number of its own, a seeded x from 1 to `HIGHEST`.
    #[inline]
    pub fn number(seed: Seed, item: u32) -> u32 {
        1 + (seed.child(item.into()).0 % u64::from(Work::HIGHEST)) as u32
    }

    pub fn is_none(&self) -> bool {
        *self == Work::None
    }

    /// How long the work for `number` takes.
    pub fn hold_ns(self, number: u32) -> u64 {
        match self {
            Work::None => 0,
            Work::Busy { ns } => ns,
            Work::Sleep { unit_ns } => unit_ns * (1 + u64::from(number)),
        }
    }
}

impl FromStr for Work {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let work = match (text, text.strip_prefix("sleep:")) {
            ("0", _) => Work::None,
            ("sleep", _) => Work::FAITHFUL,
            (_, Some(unit)) => Work::Sleep { unit_ns: duration::parse(unit)? },
            _ if text.starts_with(char::is_alphabetic) => {
                bail!("`{text}` is no kind of work; use 0, a duration like 2us, sleep or sleep:10us");
            }
            _ => Work::Busy { ns: duration::parse(text)? },
        };
        Ok(if work.hold_ns(0) == 0 { Work::None } else { work })
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Work::None => f.write_str("0"),
            Work::FAITHFUL => f.write_str("sleep"),
            Work::Busy { ns } => f.write_str(&duration::spell(ns)),
            Work::Sleep { unit_ns } => write!(f, "sleep:{}", duration::spell(unit_ns)),
        }
    }
}

saved_as_text!(Work);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_work_is_spelled_alike() {
        for (text, spelled) in
            [("0ns", "0"), ("1000ns", "1us"), ("sleep:1000us", "sleep"), ("sleep:10us", "sleep:10us")]
        {
            assert_eq!(text.parse::<Work>().unwrap().to_string(), spelled);
        }
    }

    #[test]
    fn a_faithful_player_sleeps_one_plus_x_milliseconds() {
        assert_eq!(Work::FAITHFUL.hold_ns(13), 14_000_000);
    }
}
