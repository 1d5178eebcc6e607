//! Holds each move of one number game to the rules.
//!
//! The rules are stated here a second time, so that they can disagree with those in `workload`.

use std::collections::VecDeque;

use super::line::{MoveKind, PopClaim};
use crate::verify::{LogErrorKind, lists::spaced, require};

/// One player's total, and what the log has yet to show of its last move.
#[derive(Clone, Default)]
struct SeatState {
    total: i64,
    /// The number that the player last popped.
    popped: i64,
    /// That pop's score, until a score line shows it.
    unshown_score: Option<i64>,
    /// What is left of that number, until a line pushes it back.
    unpushed: Option<i64>,
    /// Whether its final score has been shown.
    finished: bool,
}

/// The state of one game, rebuilt from its log.
pub struct NumberReplay {
    players: i64,
    numbers: i64,
    dealt: i64,
    pub moves: u64,
    pub queue: VecDeque<i64>,
    seats: Vec<SeatState>,
    /// How many seats have a number to put back.
    pushes_due: usize,
    /// Whether score lines are due. In the `statement` wording a pop gives its score, so there may be none.
    shows_scores: bool,
}

impl NumberReplay {
    pub fn new(players: i64, numbers: i64) -> NumberReplay {
        let seats = vec![SeatState::default(); players as usize];
        NumberReplay {
            players,
            numbers,
            dealt: 0,
            moves: 0,
            queue: VecDeque::new(),
            seats,
            pushes_due: 0,
            shows_scores: false,
        }
    }

    pub fn check_seat(&self, seat: i64) -> Result<usize, LogErrorKind> {
        let last = self.players - 1;
        require!(
            (0..=last).contains(&seat),
            "only the header's threads play",
            "thread 0 to {last}",
            "thread {seat}"
        );
        Ok(seat as usize)
    }

    pub fn has_begun(&self) -> bool {
        self.dealt > 0
    }

    pub fn deal(&mut self, number: i64) -> Result<(), LogErrorKind> {
        let players = self.players;
        let numbers = self.numbers;
        let queued = self.queue.len() as i64;
        require!(self.dealt < numbers, "the dealer deals T numbers", "{numbers} deals", "one more");
        require!((1..=40).contains(&number), "a dealt number is 1 to 40", "1 to 40", "{number}");
        require!(
            queued <= players,
            "the dealer waits while the queue holds more than N",
            "{players} or fewer queued",
            "{queued}"
        );
        self.dealt += 1;
        self.queue.push_back(number);
        Ok(())
    }

    pub fn pop(&mut self, seat: i64, number: i64, claim: PopClaim) -> Result<(), LogErrorKind> {
        let index = self.check_seat(seat)?;
        self.check_free(index, "a player holds one number at a time", &format_args!("a pop of {number}"))?;
        let Some(front) = self.queue.pop_front() else {
            return Err(LogErrorKind::Illegal {
                rule: "a pop takes the front number",
                expected: "no pop from an empty queue".into(),
                found: format!("a pop of {number}"),
            });
        };
        require!(number == front, "a pop takes the front number", "{front}", "{number}");

        let remainder = number % self.players;
        let next = (seat + 1) % self.players;
        let (kind, score, back) = match number {
            _ if number <= self.players => (MoveKind::Discard, number, None),
            _ if remainder == seat || remainder == next => {
                (MoveKind::Match, 2 * number / 5, Some(number - 2 * number / 5))
            }
            _ => (MoveKind::Miss, 0, Some(number - 2)),
        };
        match claim {
            PopClaim::Kind { kind: said, matches: [first, second], remainder: shown } => {
                self.shows_scores = true;
                require!(
                    [first, second] == [seat, next],
                    "player k matches k and (k + 1) % N",
                    "({seat}, {next})",
                    "({first}, {second})"
                );
                require!(shown == remainder, "the remainder is x % N", "{remainder}", "{shown}");
                require!(said == kind, "x and the seat decide a move", "a {kind}", "a {said}");
            }
            PopClaim::Score { score: said, back: promised } => {
                require!(said == score, "x and the seat decide the score", "{score}", "{said}");
                let back = PutBack(back);
                let promised = PutBack(promised);
                require!(
                    promised.0 == back.0,
                    "x and the seat decide what goes back",
                    "{back}",
                    "{promised}"
                );
            }
        }
        self.moves += 1;
        self.pushes_due += usize::from(back.is_some());
        let player = &mut self.seats[index];
        *player = SeatState {
            total: player.total + score,
            popped: number,
            unshown_score: Some(score),
            unpushed: back,
            finished: false,
        };
        Ok(())
    }

    /// Refuses `found` while the seat has yet to score or put back its last number.
    fn check_free(
        &self,
        seat: usize,
        rule: &'static str,
        found: &dyn std::fmt::Display,
    ) -> Result<(), LogErrorKind> {
        let SeatState { popped, unshown_score, unpushed, .. } = self.seats[seat];
        if unpushed.is_some() || self.shows_scores && unshown_score > Some(0) {
            let step = if unpushed.is_some() { "put back what is left of" } else { "score" };
            return Err(LogErrorKind::Illegal {
                rule,
                expected: format!("thread {seat} to {step} its {popped}"),
                found: found.to_string(),
            });
        }
        Ok(())
    }

    pub fn score(&mut self, seat: i64, score: i64, total: i64, starred: bool) -> Result<(), LogErrorKind> {
        let index = self.check_seat(seat)?;
        let SeatState { total: due_total, popped, unshown_score, .. } = self.seats[index];
        require!(
            unshown_score.is_some(),
            "each pop scores once",
            "a pop by thread {seat}",
            "a score of {score}"
        );
        let due = unshown_score.unwrap_or(0);
        require!(score == due, "x and the seat decide the score", "{due} for {popped}", "{score}");
        require!(total == due_total, "a total is the sum of the scores", "{due_total}", "{total}");
        require!(!starred || popped <= self.players, "(*) marks a discard", "no mark for {popped}", "(*)");
        self.seats[index].unshown_score = None;
        self.shows_scores = true;
        Ok(())
    }

    pub fn push(&mut self, seat: i64, number: i64) -> Result<(), LogErrorKind> {
        let index = self.check_seat(seat)?;
        let due = PutBack(self.seats[index].unpushed.take());
        require!(
            due.0 == Some(number),
            "a player puts back what is left of its number, once",
            "{due}",
            "a push of {number}"
        );
        self.pushes_due -= 1;
        self.queue.push_back(number);
        Ok(())
    }

    /// What must still happen before the scores are final.
    pub fn missing_play(&self) -> Option<String> {
        if self.dealt < self.numbers {
            Some(format!("deal {} of {}", self.dealt + 1, self.numbers))
        } else if !self.queue.is_empty() {
            Some(format!("pops of the queue ( {} )", spaced(&self.queue)))
        } else if self.pushes_due > 0 {
            self.seats
                .iter()
                .position(|seat| seat.unpushed.is_some())
                .map(|seat| format!("a push by thread {seat}"))
        } else {
            None
        }
    }

    /// Checks a seat's final score.
    pub fn finish_seat(&mut self, seat: i64, score: i64) -> Result<(), LogErrorKind> {
        const RULE: &str = "the game ends when all are dealt and none is queued or held";
        let index = self.check_seat(seat)?;
        if let Some(expected) = self.missing_play() {
            return Err(LogErrorKind::Illegal { rule: RULE, expected, found: "a final score".into() });
        }
        self.check_free(index, RULE, &"a final score")?;
        let SeatState { total, finished, .. } = self.seats[index];
        require!(!finished, "each thread has one final score", "one for thread {seat}", "a second");
        require!(score == total, "a final score is the sum of the scores", "{total}", "{score}");
        self.seats[index].finished = true;
        Ok(())
    }

    /// What the log must still show of this game: the rest of its play, or a final score.
    pub fn missing_line(&self) -> Option<String> {
        let without_final = || self.seats.iter().position(|seat| !seat.finished);
        self.missing_play()
            .or_else(|| without_final().map(|seat| format!("the final score of thread {seat}")))
    }

    pub fn totals(&self) -> Vec<i64> {
        self.seats.iter().map(|seat| seat.total).collect()
    }
}

/// Prints the number that goes back on the queue, or that none does.
struct PutBack(Option<i64>);

impl std::fmt::Display for PutBack {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0 {
            Some(number) => write!(f, "a push of {number}"),
            None => f.write_str("no push"),
        }
    }
}

impl std::fmt::Display for MoveKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(["discard", "match", "miss"][*self as usize])
    }
}
