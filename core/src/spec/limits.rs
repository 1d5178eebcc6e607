//! Sets the largest value of each input, and has the parsers that refuse a larger one.

use anyhow::{Result, bail};

use super::number::{count, grouped};

pub const PLAYERS: u64 = 1_024;
pub const NUMBERS: u64 = 1_000_000_000_000;
pub const THREADS: u64 = 4_096;
pub const CELLS: u64 = 10_000;
pub const TRIALS: u64 = 100_000;
pub const GAMES: u64 = 1_000_000_000_000;
pub const RATE: u64 = 1_000_000_000_000;
pub const SAMPLE: u64 = 1_000_000_000;
pub const CAPACITY: u64 = 1 << 24;
pub const BATCH: u64 = 1 << 16;
pub const CARD_PLAYERS: u64 = 51;
pub const ROSTER_BYTES: u64 = 16 << 20;
pub const LOG_LINE_BYTES: usize = 1 << 20;
pub const REPORT_BYTES: u64 = 1 << 30;

pub fn check_players(n: u64) -> Result<usize> {
    match n {
        0 => bail!("N = 0 leaves nobody to play; use 2 or more players"),
        1 => bail!("N = 1 never ends (a 2 scores 0 and comes back as 2); use 2 or more players"),
        _ => within("N", n, PLAYERS).map(|n| n as usize),
    }
}

pub fn check_card_players(n: u64) -> Result<usize> {
    match n {
        2..=CARD_PLAYERS => Ok(n as usize),
        _ => bail!("the card game cannot seat {n}: one deck serves 2 to {CARD_PLAYERS} players"),
    }
}

pub fn check_numbers(t: u64) -> Result<u64> {
    within("T", t, NUMBERS)
}

pub fn players(text: &str) -> Result<usize> {
    check_players(count(text)?)
}

pub fn numbers(text: &str) -> Result<u64> {
    check_numbers(count(text)?)
}

/// A parser of one count from 1 to `most`.
pub fn counter(what: &'static str, most: u64) -> impl Fn(&str) -> Result<u64> + Clone {
    move |text| within(what, count(text)?, most)
}

/// Accepts a value from 1 to `most`. `what` names it in the error.
pub fn within(what: &str, value: u64, most: u64) -> Result<u64> {
    if value == 0 {
        bail!("{what} cannot be 0; use 1 or more")
    } else if value > most {
        let value = grouped(value);
        let most = grouped(most);
        bail!("{what} is {value}, over the limit of {most}; use {most} or fewer")
    } else {
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_themselves_are_allowed() {
        assert_eq!(players("1024").unwrap(), 1_024);
        assert_eq!(numbers("1e12").unwrap(), NUMBERS);
        assert!(players("1025").unwrap_err().to_string().contains("limit of 1,024"));
        assert!(numbers("1000000000001").unwrap_err().to_string().contains("1,000,000,000,000"));
    }
}
