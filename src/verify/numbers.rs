//! The log of a number game, or of a tournament of them.

use super::{
    Expected, FirstFew, Flaw, Objection,
    number_game::Game,
    number_lines::{
        Line, {self},
    },
    require, spaced,
    words::Words,
};
use crate::{
    spec::limits::PLAYERS,
    text::{counted, excerpt},
};

pub struct Log {
    expected: Expected,
    series: Option<Series>,
    /// The start of a queue line that another thread's line has torn.
    torn_queue: Option<Vec<i64>>,
}

struct Series {
    players: i64,
    numbers: i64,
    started: Vec<bool>,
    game: Game,
    winner: Option<usize>,
    /// A tournament's games so far, and 0 for a single game.
    games: i64,
    /// This game's `players` line. Its names are told apart by the final scores, since a name
    /// may itself hold commas and brackets.
    entrants: String,
    names: Vec<String>,
    earlier_moves: u64,
    winners: FirstFew,
}

impl Log {
    pub fn new(expected: Expected) -> Log {
        Log { expected, series: None, torn_queue: None }
    }

    pub fn has_begun(&self) -> bool {
        self.series.is_some()
    }

    /// Judges one line, and tells whether it was one of this game's.
    pub fn read(&mut self, text: &str, words: &mut Words) -> Result<bool, Flaw> {
        let text = self.read_queue(text.trim(), words)?;
        if text.is_empty() {
            return Ok(self.series.is_some());
        }
        match (number_lines::parse(text, words), &mut self.series) {
            (None, _) => return Ok(false),
            (Some(line), Some(series)) => {
                series.judge(line)?;
                self.expected.may_begin(series.games as u64, "game")?;
            }
            (Some(Line::Header { players, numbers }), None) => {
                self.expected.seats(players)?;
                self.series = Some(Series::new(players, numbers)?)
            }
            (Some(_), None) => {
                let why = "play begins before the line `Number of threads : N | Number of objects : T`";
                return Err(Flaw::NotUnderstood(why.into()));
            }
        }
        Ok(true)
    }

    /// The facts of a legal game, once its log has ended on `line`.
    pub fn finish(&self, line: u64) -> Result<String, Objection> {
        let cut_short = |expected| Objection { line, flaw: Flaw::CutShort { expected } };
        let Some(series) = self.series.as_ref().filter(|_| self.torn_queue.is_none()) else {
            return Err(cut_short("the rest of a queue line".into()));
        };
        let unnamed_winner = || (series.games > 0 && series.winner.is_none()).then(|| "the winner".into());
        if let Some(expected) = series.game.unfinished().or_else(unnamed_winner) {
            return Err(cut_short(expected));
        }
        self.expected
            .all_played(series.games.max(1) as u64, "game")
            .map_err(|flaw| Objection { line, flaw })?;
        Ok(series.facts())
    }

    /// Checks a queue line, or a piece of a torn one, and gives what follows it on the line.
    fn read_queue<'a>(&mut self, text: &'a str, words: &mut Words) -> Result<&'a str, Flaw> {
        let Some(series) = &self.series else { return Ok(text) };
        let opens = self.torn_queue.is_none() && text.starts_with('(');
        if !opens && self.torn_queue.is_none() {
            return Ok(text);
        }
        let end =
            text.find(|character: char| character == ')' || character.is_alphabetic()).unwrap_or(text.len());
        let (inside, rest) = text.split_at(end);
        let numbers = words.split(inside).1;
        let torn_by_a_line = rest.get(..3).is_none_or(|start| start.eq_ignore_ascii_case("thr"));
        if opens && numbers.is_empty() && !rest.starts_with(')') && !torn_by_a_line {
            // A remark in brackets.
            return Ok(text);
        }
        let mut shown = self.torn_queue.take().unwrap_or_default();
        shown.extend(numbers);
        let queue = &series.game.queue;
        let closed = rest.starts_with(')');
        if (closed || shown.len() > queue.len()) && !queue.iter().eq(&shown) {
            let [expected, found] =
                [spaced(queue), spaced(&shown)].map(|numbers| format!("( {numbers} )").replace("  ", " "));
            return Err(Flaw::Illegal {
                rule: "the queue holds what was pushed and not yet popped, in order",
                expected,
                found,
            });
        }
        self.torn_queue = (!closed).then_some(shown);
        Ok(rest.strip_prefix(')').unwrap_or(rest).trim_start())
    }
}

impl Series {
    fn new(players: i64, numbers: i64) -> Result<Series, Flaw> {
        require!(
            players >= 1 && numbers >= 0,
            "a game needs players",
            "N of 1 or more and T of 0 or more",
            "{players} and {numbers}"
        );
        if players as u64 > PLAYERS {
            return Err(Flaw::NotUnderstood(format!("N is {players}, over the limit of 1,024")));
        }
        Ok(Series {
            players,
            numbers,
            started: vec![false; players as usize],
            game: Game::new(players, numbers),
            winner: None,
            games: 0,
            entrants: String::new(),
            names: vec![String::new(); players as usize],
            earlier_moves: 0,
            winners: FirstFew::default(),
        })
    }

    fn judge(&mut self, line: Line) -> Result<(), Flaw> {
        match line {
            Line::Header { .. } => {
                Err(Flaw::NotUnderstood("a second header; verify one game's log at a time".into()))
            }
            Line::Started { seat } => {
                let again = std::mem::replace(&mut self.started[self.game.check_seat(seat)?], true);
                require!(!again, "each thread is created once", "one start of thread {seat}", "a second");
                Ok(())
            }
            Line::Seating { game, entrants } => self.seat(game, entrants),
            Line::Dealt { number } => self.game.deal(number),
            Line::Popped { seat, number, claim } => self.game.pop(seat, number, claim),
            Line::Scored { seat, score, total, starred } => self.game.score(seat, score, total, starred),
            Line::Pushed { seat, number } => self.game.push(seat, number),
            Line::Final { .. } if self.numbers > 0 && !self.game.has_begun() => Err(Flaw::NotUnderstood(
                "a result with no play before it; a --quiet game leaves nothing to check".into(),
            )),
            Line::Final { seat, name, score } => {
                self.game.finish_seat(seat, score)?;
                self.name(seat as usize, name.unwrap_or(""))
            }
            Line::Winner { seat, name, score, tied } => self.crown(seat, name, score, &tied),
        }
    }

    /// The seats of `range` as a `players` line lists them.
    fn listing(&self, range: std::ops::Range<usize>) -> Vec<String> {
        range.map(|seat| format!("{} (thread {seat})", self.names[seat])).collect()
    }

    fn seat(&mut self, game: i64, entrants: &str) -> Result<(), Flaw> {
        let due = self.games + 1;
        require!(game == due, "games are numbered in order", "game {due}", "game {game}");
        if self.games > 0 || self.game.has_begun() {
            let Some(winner) = self.winner.take().filter(|_| self.games > 0) else {
                let expected = self.game.unfinished().unwrap_or("the winner".into());
                return Err(Flaw::Illegal {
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
            let (line, start, end) =
                (squeezed(entrants), squeezed(&before), squeezed(&format!("(thread {winner}){after}")));
            let only_the_winner_left = line.strip_prefix(&start).is_some_and(|rest| rest.ends_with(&end));
            let (leaver, found) = (&self.names[winner], excerpt(entrants));
            require!(
                only_the_winner_left,
                "the winner leaves, and only the winner",
                "a new name for {leaver} (thread {winner}) alone",
                "{found}"
            );
        }
        self.earlier_moves += self.game.moves;
        (self.games, self.game, self.entrants) =
            (game, Game::new(self.players, self.numbers), squeezed(entrants));
        Ok(())
    }

    fn name(&mut self, seat: usize, name: &str) -> Result<(), Flaw> {
        if self.games == 0 {
            return Ok(());
        }
        let (entrant, found) = (squeezed(&format!("{name} (thread {seat})")), excerpt(name));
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

    fn crown(&mut self, seat: i64, name: Option<&str>, score: i64, tied: &[i64]) -> Result<(), Flaw> {
        let index = self.game.check_seat(seat)?;
        let missing = self.game.unfinished().or(self.winner.map(|_| "one winner".into()));
        if let Some(expected) = missing {
            return Err(Flaw::Illegal {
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
        let (others, listed) = (spaced(&leaders), spaced(tied));
        let is_complete = tied.len() == leaders.len() && leaders.iter().all(|leader| tied.contains(leader));
        require!(
            tied.is_empty() || is_complete,
            "a tie is between equal totals",
            "threads [{others}]",
            "threads [{listed}]"
        );
        if self.games > 0 {
            let (seated, named) = (&self.names[index], name.unwrap_or(""));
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

    fn facts(&self) -> String {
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
        let mut scores = FirstFew::default();
        self.game.totals().into_iter().for_each(|total| scores.push(total));
        format!("a number game, {size}; scores {scores}")
    }
}

/// Without its case and spacing.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<String>().to_lowercase()
}
