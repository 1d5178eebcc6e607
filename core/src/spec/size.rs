//! Parses and prints the values of `--payload`.

use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::number::count;

const INLINE: [usize; 4] = [4, 16, 64, 256];
const MOST_ON_HEAP: u64 = 1 << 20;

/// The bytes that an item carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
#[serde(try_from = "String", into = "String")]
pub enum Size {
    Inline(usize),
    /// Allocated by the sender and freed by the receiver.
    Heap(usize),
}

impl Size {
    /// The smallest payload, which is the default.
    pub const TOKEN: Size = Size::Inline(4);

    pub fn bytes(self) -> usize {
        let (Size::Inline(bytes) | Size::Heap(bytes)) = self;
        bytes
    }
}

/// `1500`, `1.5k`, `64KiB` or `1MiB`.
fn bytes(text: &str) -> Option<u64> {
    let units = [("KiB", 1 << 10), ("MiB", 1 << 20), ("B", 1), ("", 1)];
    let (digits, unit) = units.iter().find_map(|&(name, unit)| Some((text.strip_suffix(name)?, unit)))?;
    Some(count(digits).ok()?.saturating_mul(unit))
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.strip_prefix("heap:").map(bytes), bytes(text)) {
            (Some(Some(bytes @ 1..=MOST_ON_HEAP)), _) => Ok(Size::Heap(bytes as usize)),
            (Some(_), _) => bail!("`{text}` is no size on the heap; use heap:1 to heap:1MiB"),
            (None, Some(bytes)) if INLINE.contains(&(bytes as usize)) => Ok(Size::Inline(bytes as usize)),
            _ => bail!(
                "`{text}` is no payload; use 4, 16, 64 or 256 bytes inline, or heap:SIZE for any size to 1MiB"
            ),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Size::Inline(bytes) => write!(f, "{bytes}"),
            Size::Heap(bytes) => write!(f, "heap:{bytes}"),
        }
    }
}

saved_as_text!(Size);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_has_one_spelling() {
        let spelled = |text: &str| text.parse::<Size>().ok().map(String::from);
        let sizes = ["256B", "heap:1k", "heap:1KiB", "heap:1MiB"].map(|text| spelled(text).unwrap());
        assert_eq!(sizes, ["256", "heap:1000", "heap:1024", "heap:1048576"]);
        assert_eq!(["8", "heap:0", "heap:2MiB", "heap:", "x"].map(spelled), [const { None }; 5]);
    }
}
