//! Holds a log to what the user says of its game, with `--rounds`, `--players` and `--strict`.

use super::{LogErrorKind, require};
use crate::text::counted;

/// What the user says of the game, which a log does not say of itself.
#[derive(Clone, Copy, Default)]
pub struct ExpectedGame {
    /// A card game's rounds, or a tournament's games.
    pub rounds: Option<u64>,
    pub players: Option<usize>,
    /// Every card player must report every round completed.
    pub strict: bool,
}

impl ExpectedGame {
    /// Refuses a round beyond the last one expected. `noun` is "round" or "game".
    pub(super) fn check_may_begin(&self, round: u64, noun: &str) -> Result<(), LogErrorKind> {
        let Some(rounds) = self.rounds.filter(|&rounds| round > rounds) else { return Ok(()) };
        let expected = counted(rounds, noun);
        let found = format!("{noun} {round}");
        Err(LogErrorKind::Illegal { rule: "play is as long as --rounds says", expected, found })
    }

    /// Refuses a log that ends after fewer rounds than expected.
    pub(super) fn check_all_played(&self, played: u64, noun: &str) -> Result<(), LogErrorKind> {
        let Some(rounds) = self.rounds.filter(|&rounds| played < rounds) else { return Ok(()) };
        Err(LogErrorKind::CutShort { expected: format!("{noun} {} of {rounds}", played + 1) })
    }

    pub(super) fn check_players(&self, found: i64) -> Result<(), LogErrorKind> {
        let players = self.players.map_or(found, |players| players as i64);
        require!(found == players, "as many play as --players says", "{players} players", "{found}");
        Ok(())
    }
}
