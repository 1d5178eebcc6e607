//! Parses and prints the values of `--flush`.

use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Work, duration};

/// What a stream's receiver does once for each batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub struct Flush {
    /// It sleeps for that long, where otherwise it would keep its core busy.
    pub sleeps: bool,
    pub ns: u64,
}

impl Flush {
    pub fn is_none(&self) -> bool {
        self.ns == 0
    }

    /// The work that takes as long, for the number 0.
    pub fn as_work(self) -> Work {
        if self.sleeps { Work::Sleep { unit_ns: self.ns } } else { Work::Busy { ns: self.ns } }
    }
}

impl FromStr for Flush {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Flush> {
        let time = text.strip_prefix("sleep:").unwrap_or(text);
        if time.starts_with(char::is_alphabetic) {
            bail!("`{text}` is no kind of flush; use 0, a duration like 200us, or sleep:200us");
        }
        let ns = if time == "0" { 0 } else { duration::parse(time)? };
        Ok(Flush { sleeps: ns > 0 && time != text, ns })
    }
}

impl fmt::Display for Flush {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ns {
            0 => f.write_str("0"),
            ns => write!(f, "{}{}", if self.sleeps { "sleep:" } else { "" }, duration::spell(ns)),
        }
    }
}

saved_as_text!(Flush);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_flushes_are_spelled_alike_and_a_sleep_needs_its_time() {
        let spelled = ["0ns", "sleep:0", "0.2ms", "sleep:200000ns"]
            .map(|text| text.parse::<Flush>().unwrap().to_string());
        assert_eq!(spelled, ["0", "0", "200us", "sleep:200us"]);
        assert!("sleep".parse::<Flush>().unwrap_err().to_string().contains("sleep:200us"));
    }
}
