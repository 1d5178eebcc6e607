//! Checks lines that look back, as `Player 2 won round 1` does in a closing summary.

use super::line::{CardLine, PlayerAction};
use crate::verify::lists::TruncatedList;

/// The winners so far. It exists only while no round is in play.
pub struct FinishedRounds<'a> {
    pub winners: &'a TruncatedList,
    /// How many rounds are over.
    pub rounds: u64,
    /// The winner of the last of them, which `winners` may not have yet.
    pub last_winner: i64,
}

/// Compares lines about earlier rounds with how those rounds ended.
#[derive(Default)]
pub struct RecapCheck {
    counts_from_zero: bool,
}

impl RecapCheck {
    /// Whether a line about `round` agrees with how that round ended. `None` if the line is play, and no
    /// recap.
    pub fn check(
        &mut self,
        line: CardLine,
        round: i64,
        finished_rounds: Option<FinishedRounds>,
    ) -> Option<bool> {
        self.counts_from_zero |= round == 0;
        let (player, has_won) = match line {
            CardLine::Player(player, PlayerAction::Win { departure: None }) => (player, true),
            CardLine::Player(player, PlayerAction::NoPair) => (player, false),
            _ => return None,
        };
        let FinishedRounds { winners, rounds, last_winner } = finished_rounds?;
        let round = u64::try_from(round).ok()? + u64::from(self.counts_from_zero);
        if round < rounds {
            return Some(winners.is_at(round as usize - 1, player) == Some(has_won));
        }
        // A second winner of the last round is left to the replay or the screen check.
        (round == rounds && has_won && player == last_winner).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use crate::verify::{
        LogErrorKind,
        tests::{card_outputs, verify},
    };

    #[test]
    fn a_closing_summary_never_makes_a_legal_game_illegal() {
        let wordings: [fn(usize, u8) -> String; 4] = [
            |round, winner| format!("Player {winner} won round {round}\n"),
            |round, winner| format!("Player {winner} won round {}\n", round - 1),
            |round, winner| format!("Player {} lost round {round}\n", winner % 3 + 1),
            |round, winner| format!("Round {round}\nWinner: Player {winner}\n"),
        ];
        for (log, screen) in (0..8).map(|seed| card_outputs(seed, 3, 4)) {
            for output in [log, screen] {
                let facts = verify(output.as_bytes()).unwrap();
                let winners = facts.split_once("winners ").unwrap().1.split(", ");
                let winners: Vec<u8> = winners.map(|winner| winner.parse().unwrap()).collect();
                for wording in wordings {
                    let summary: String =
                        (1..).zip(&winners).map(|(round, &won)| wording(round, won)).collect();
                    assert_eq!(
                        verify(format!("{output}{summary}").as_bytes()),
                        Ok(facts.clone()),
                        "{summary}"
                    );
                }
                let wrong = format!("{output}{}", wordings[0](1, winners[0] % 3 + 1));
                assert!(matches!(verify(wrong.as_bytes()).unwrap_err().kind, LogErrorKind::NotUnderstood(_)));
            }
        }
    }
}
