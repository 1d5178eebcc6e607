//! The options whose values are a few fixed words.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::text::listed;

/// Declares an enum that is typed and saved as these words. The first is the default.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident is $what:literal { $first:ident = $first_word:literal, $($variant:ident = $word:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
        #[serde(rename_all = "lowercase")]
        pub enum $name {
            #[default]
            $first,
            $($variant),*
        }

        impl $name {
            const WORDS: &[&str] = &[$first_word, $($word),*];

            pub fn is_default(&self) -> bool {
                *self == $name::$first
            }
        }

        impl FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> Result<Self> {
                let named = [$name::$first, $($name::$variant),*].into_iter().find(|value| value.to_string().eq_ignore_ascii_case(text));
                let choice = || listed($name::WORDS, usize::MAX).replace(" and ", " or ");
                named.with_context(|| format!("`{text}` is no {}; use {}", $what, choice()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str($name::WORDS[*self as usize])
            }
        }
    };
}

words! {
    /// Which CPUs a table's threads may use, always within the inherited mask.
    Pin is "way to pin" { None = "none", Spread = "spread", Dealer = "dealer" }
}

words! {
    /// Whether a stream's sender waits for room, or tries once and counts the item as dropped.
    WhenFull is "way to meet a full queue" { Wait = "wait", Drop = "drop" }
}

words! {
    /// Whether a stream's sender uses its own end, or clones that for each item and drops the clone.
    EndUse is "way to use an end" { Own = "own", Cloned = "cloned" }
}
