//! The lines that a number game prints.

use std::{collections::VecDeque, fmt::Write};

use super::rules::{Move, leaders};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wording {
    /// As the assignment's sample run has it.
    Sample,
    /// As its problem statement has it.
    Statement,
}

impl Wording {
    pub fn dealt(self, number: u32) -> String {
        match self {
            Wording::Sample => format!("The dealer inserted : {number}\n"),
            Wording::Statement => format!("Dealer is pushing {number} to the queue\n"),
        }
    }

    pub fn popped(self, seat: usize, players: usize, number: u32, made: Move) -> String {
        let Move { score, back, missed } = made;
        if self == Wording::Statement {
            let result = match (back, missed) {
                (0, _) => format!("scores {score}, nothing to push"),
                (_, false) => format!("scores {score}, will push {back}"),
                (_, true) => format!("does not score, will push {back}"),
            };
            return format!("Thread {seat} pop {number} from the queue : {result}\n");
        }
        let result = match (back, missed) {
            (0, _) => "Final bonus for object : no need to push back.",
            (_, false) => "Matched. Need to push 3/5 * x back on queue",
            (_, true) => "Not matched. Need to push x - 2 back on queue",
        };
        let next = (seat + 1) % players;
        let remainder = number as usize % players;
        format!("Thread {seat} ({seat}, {next}) popped x = {number} ({remainder}). {result}\n")
    }

    pub fn pushed(self, seat: usize, number: u8) -> String {
        match self {
            Wording::Sample => format!("Thread {seat} pushed {number} to back of the queue\n"),
            Wording::Statement => format!("Thread {seat} pushing {number} to the queue\n"),
        }
    }
}

pub fn header(players: usize, numbers: u64) -> String {
    format!("Number of threads : {players} | Number of objects : {numbers}\n")
}

pub fn started(seat: usize) -> String {
    format!("Thread {seat} started\n")
}

pub fn seating(game: usize, names: &[&str]) -> String {
    let entrants: Vec<_> = (0..names.len()).map(|seat| entrant(seat, names)).collect();
    format!("Game {game} players : {}\n", entrants.join(", "))
}

/// Nothing for a miss.
pub fn scored(seat: usize, made: Move, total: u64) -> String {
    let mark = if made.back == 0 { " (*)" } else { "" };
    match made.missed {
        true => String::new(),
        false => format!("Thread {seat} score : {} total : {total}{mark}\n", made.score),
    }
}

pub fn queue(numbers: &VecDeque<u32>) -> String {
    let mut line = String::from("( ");
    for number in numbers {
        let _ = write!(line, "{number} ");
    }
    line + ")\n"
}

/// The final scores and the winner. `names` is empty outside a tournament.
pub fn result(scores: &[u64], names: &[&str]) -> String {
    let mut lines = String::new();
    for (seat, score) in scores.iter().enumerate() {
        let name = names.get(seat).map_or(String::new(), |name| format!(" ({name})"));
        lines += &format!("Final score for thread {seat}{name} : {score}\n");
    }
    let mut leaders = leaders(scores);
    let winner = leaders.next().unwrap_or(0);
    lines += &format!("Winner : {} with {}", entrant(winner, names), scores[winner]);
    let tied: Vec<_> = leaders.map(|seat| format!("thread {seat}")).collect();
    if !tied.is_empty() {
        lines += &format!(" (tie with {})", tied.join(", "));
    }
    lines + "\n"
}

fn entrant(seat: usize, names: &[&str]) -> String {
    match names.get(seat) {
        Some(name) => format!("{name} (thread {seat})"),
        None => format!("thread {seat}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pops(wording: Wording) -> String {
        [(0, 13), (3, 33), (2, 4)].map(|(seat, x)| wording.popped(seat, 4, x, Move::of(x, seat, 4))).concat()
    }

    #[test]
    fn the_sample_wording_is_exact() {
        assert_eq!(
            pops(Wording::Sample),
            "Thread 0 (0, 1) popped x = 13 (1). Matched. Need to push 3/5 * x back on queue\n\
             Thread 3 (3, 0) popped x = 33 (1). Not matched. Need to push x - 2 back on queue\n\
             Thread 2 (2, 3) popped x = 4 (0). Final bonus for object : no need to push back.\n"
        );
        assert_eq!(Wording::Sample.dealt(13), "The dealer inserted : 13\n");
        assert_eq!(Wording::Sample.pushed(0, 8), "Thread 0 pushed 8 to back of the queue\n");
        assert_eq!(scored(2, Move::of(4, 2, 4), 15), "Thread 2 score : 4 total : 15 (*)\n");
        assert_eq!([queue(&[].into()), queue(&[19, 38].into())], ["( )\n", "( 19 38 )\n"]);
    }

    #[test]
    fn the_statement_wording_is_exact() {
        assert_eq!(
            pops(Wording::Statement),
            "Thread 0 pop 13 from the queue : scores 5, will push 8\n\
             Thread 3 pop 33 from the queue : does not score, will push 31\n\
             Thread 2 pop 4 from the queue : scores 4, nothing to push\n"
        );
        assert_eq!(Wording::Statement.dealt(13), "Dealer is pushing 13 to the queue\n");
        assert_eq!(Wording::Statement.pushed(0, 8), "Thread 0 pushing 8 to the queue\n");
    }

    #[test]
    fn a_tie_is_announced() {
        assert!(
            result(&[1, 9, 9, 9], &[]).ends_with("Winner : thread 1 with 9 (tie with thread 2, thread 3)\n")
        );
    }
}
