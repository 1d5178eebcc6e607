//! Lines that look back, as `Player 2 won round 1` does in a closing summary.

use super::{
    FirstFew,
    card_lines::{Act, Line},
};

/// The rounds that are over, while none is in play.
pub struct Results<'a> {
    pub(super) winners: &'a FirstFew,
    /// How many, and who won the last. `winners` may not have it yet.
    pub rounds: u64,
    pub last_winner: i64,
}

#[derive(Default)]
pub struct Recaps {
    counts_from_zero: bool,
}

impl Recaps {
    /// Whether a line about `round` is borne out by `results`. `None` if it is to be judged as play.
    pub fn check(&mut self, line: Line, round: i64, results: Option<Results>) -> Option<bool> {
        self.counts_from_zero |= round == 0;
        let (player, has_won) = match line {
            Line::Player(player, Act::Win { and: None }) => (player, true),
            Line::Player(player, Act::NoPair) => (player, false),
            _ => return None,
        };
        let Results { winners, rounds, last_winner } = results?;
        let round = u64::try_from(round).ok()? + u64::from(self.counts_from_zero);
        if round < rounds {
            return Some(winners.is_at(round as usize - 1, player) == Some(has_won));
        }
        // A second winner of the last round is the referee's to judge.
        (round == rounds && has_won && player == last_winner).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use crate::verify::{
        Flaw,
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
                assert!(matches!(verify(wrong.as_bytes()).unwrap_err().flaw, Flaw::NotUnderstood(_)));
            }
        }
    }
}
