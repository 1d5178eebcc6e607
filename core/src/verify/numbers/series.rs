//! Checks what surrounds the moves: the threads' starts, the winner, and in a tournament who sits where.

use super::{line::NumberLine, replay::NumberReplay};
use crate::{
    spec::limits::PLAYERS,
    text::{counted, excerpt},
    verify::{
        LogErrorKind,
        lists::{TruncatedList, spaced},
        require,
    },
};

/// Follows the games under one header: a single game, or those of a tournament.
pub struct GameSeries {
    players: i64,
    numbers: i64,
    started: Vec<bool>,
    /// The game in play.
    pub game: NumberReplay,
    winner: Option<usize>,
    /// How many of a tournament's games have begun. It stays 0 for a single game.
    pub games: i64,
    /// This game's `players` line. Its names are told apart by the final scores, since a name
    /// may itself hold commas and brackets.
    entrants: String,
    names: Vec<String>,
    /// The moves of the games before this one.
    earlier_moves: u64,
    winners: TruncatedList,
}

impl GameSeries {
    pub fn new(players: i64, numbers: i64) -> Result<GameSeries, LogErrorKind> {
        require!(
            players >= 1 && numbers >= 0,
            "a game needs players",
            "N of 1 or more and T of 0 or more",
            "{players} and {numbers}"
        );
        if players as u64 > PLAYERS {
            return Err(LogErrorKind::NotUnderstood(format!("N is {players}, over the limit of 1,024")));
        }
        Ok(GameSeries {
            players,
            numbers,
            started: vec![false; players as usize],
            game: NumberReplay::new(players, numbers),
            winner: None,
            games: 0,
            entrants: String::new(),
            names: vec![String::new(); players as usize],
            earlier_moves: 0,
            winners: TruncatedList::default(),
        })
    }

    pub fn judge(&mut self, line: NumberLine) -> Result<(), LogErrorKind> {
        match line {
            NumberLine::Header { .. } => {
                Err(LogErrorKind::NotUnderstood("a second header; verify one game's log at a time".into()))
            }
            NumberLine::Started { seat } => {
                let again = std::mem::replace(&mut self.started[self.game.check_seat(seat)?], true);
                require!(!again, "each thread is created once", "one start of thread {seat}", "a second");
                Ok(())
            }
            NumberLine::Seating { game, entrants } => self.begin_game(game, entrants),
            NumberLine::Dealt { number } => self.game.deal(number),
            NumberLine::Popped { seat, number, claim } => self.game.pop(seat, number, claim),
            NumberLine::Scored { seat, score, total, starred } => {
                self.game.score(seat, score, total, starred)
            }
            NumberLine::Pushed { seat, number } => self.game.push(seat, number),
            NumberLine::Final { .. } if self.numbers > 0 && !self.game.has_begun() => {
                Err(LogErrorKind::NotUnderstood(
                    "a result with no play before it; a --quiet game leaves nothing to check".into(),
                ))
            }
            NumberLine::Final { seat, name, score } => {
                self.game.finish_seat(seat, score)?;
                self.record_name(seat as usize, name.unwrap_or(""))
            }
            NumberLine::Winner { seat, name, score, tied } => self.check_winner(seat, name, score, &tied),
        }
    }

    /// The seats of `range` as a `players` line lists them.
    fn listing(&self, range: std::ops::Range<usize>) -> Vec<String> {
        range.map(|seat| format!("{} (thread {seat})", self.names[seat])).collect()
    }

    /// Begins a tournament's next game, in which only the last winner's seat may have a new name.
    fn begin_game(&mut self, game: i64, entrants: &str) -> Result<(), LogErrorKind> {
        let due = self.games + 1;
        require!(game == due, "games are numbered in order", "game {due}", "game {game}");
        if self.games > 0 || self.game.has_begun() {
            let Some(winner) = self.winner.take().filter(|_| self.games > 0) else {
                let expected = self.game.missing_line().unwrap_or("the winner".into());
                return Err(LogErrorKind::Illegal {
                    rule: "a game ends before the next begins",
                    expected,
                    found: format!("game {game}"),
                });
            };
            let before: String =
                self.listing(0..winner).iter().map(|entrant| format!("{entrant}, ")).collect();
            let after: String = self
                .listing(winner + 1..self.names.len())
                .iter()
                .map(|entrant| format!(", {entrant}"))
                .collect();
            let line = squeezed(entrants);
            let start = squeezed(&before);
            let end = squeezed(&format!("(thread {winner}){after}"));
            let only_the_winner_left = line.strip_prefix(&start).is_some_and(|rest| rest.ends_with(&end));
            let leaver = &self.names[winner];
            let found = excerpt(entrants);
            require!(
                only_the_winner_left,
                "the winner leaves, and only the winner",
                "a new name for {leaver} (thread {winner}) alone",
                "{found}"
            );
        }
        self.earlier_moves += self.game.moves;
        self.games = game;
        self.game = NumberReplay::new(self.players, self.numbers);
        self.entrants = squeezed(entrants);
        Ok(())
    }

    /// Records the name beside a final score, which must be on this game's `players` line.
    fn record_name(&mut self, seat: usize, name: &str) -> Result<(), LogErrorKind> {
        if self.games == 0 {
            return Ok(());
        }
        let entrant = squeezed(&format!("{name} (thread {seat})"));
        let found = excerpt(name);
        let is_seated = if seat == 0 {
            self.entrants.starts_with(&entrant)
        } else {
            self.entrants.contains(&format!("),{entrant}"))
        };
        require!(
            is_seated,
            "a player keeps its seat for the game",
            "the name that this game gave thread {seat}",
            "{found}"
        );
        self.names[seat] = name.into();
        Ok(())
    }

    fn check_winner(
        &mut self,
        seat: i64,
        name: Option<&str>,
        score: i64,
        tied: &[i64],
    ) -> Result<(), LogErrorKind> {
        let index = self.game.check_seat(seat)?;
        let missing = self.game.missing_line().or(self.winner.map(|_| "one winner".into()));
        if let Some(expected) = missing {
            return Err(LogErrorKind::Illegal {
                rule: "one winner is named, after the final scores",
                expected,
                found: "a winner".into(),
            });
        }
        let totals = self.game.totals();
        let best = totals.iter().copied().max().unwrap_or(0);
        let mut leaders: Vec<_> = (0..self.players).filter(|&seat| totals[seat as usize] == best).collect();
        let leader = leaders[0];
        // Which of the tied seats wins is our ruling, so any of them will do.
        require!(
            leaders.contains(&seat) && score == best,
            "the highest total wins",
            "thread {leader} with {best}",
            "thread {seat} with {score}"
        );
        leaders.retain(|&leader| leader != seat);
        let others = spaced(&leaders);
        let listed = spaced(tied);
        let is_complete = tied.len() == leaders.len() && leaders.iter().all(|leader| tied.contains(leader));
        require!(
            tied.is_empty() || is_complete,
            "a tie is between equal totals",
            "threads [{others}]",
            "threads [{listed}]"
        );
        if self.games > 0 {
            let seated = &self.names[index];
            let named = name.unwrap_or("");
            require!(
                squeezed(named) == squeezed(seated),
                "a player keeps its seat for the game",
                "{seated}",
                "{named}"
            );
            self.winners.push(seated);
        }
        self.winner = Some(index);
        Ok(())
    }

    /// What the log must still show before it may end.
    pub fn missing_line(&self) -> Option<String> {
        // Only a tournament has to name its winners.
        let lacks_winner = self.games > 0 && self.winner.is_none();
        self.game.missing_line().or_else(|| lacks_winner.then(|| "the winner".into()))
    }

    pub fn summary(&self) -> String {
        let size = format!(
            "N = {}, T = {}, {}",
            self.players,
            self.numbers,
            counted(self.earlier_moves + self.game.moves, "move")
        );
        if self.games > 0 {
            return format!(
                "a tournament of {}, {size}; winners {}",
                counted(self.games, "game"),
                self.winners
            );
        }
        let mut scores = TruncatedList::default();
        self.game.totals().into_iter().for_each(|total| scores.push(total));
        format!("a number game, {size}; scores {scores}")
    }
}

/// Returns `text` in lower case and without spaces, to compare names by.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_lowercase()
}
