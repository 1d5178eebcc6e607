//! Parses the lines of a number game or a tournament, in both the `sample` and the `statement` wording.

use crate::verify::tokenizer::Tokenizer;

/// A popped number is discarded, matches the seat, or misses it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MoveKind {
    Discard,
    Match,
    Miss,
}

/// What a pop's line says will follow from the pop.
#[derive(Clone, Copy)]
pub enum PopClaim {
    /// The `sample` wording names the kind of move, the remainders that the seat matches, and x % N.
    Kind { kind: MoveKind, matches: [i64; 2], remainder: i64 },
    /// The `statement` wording names the score, and the number that goes back.
    Score { score: i64, back: Option<i64> },
}

/// One parsed line of a number game's log.
pub enum NumberLine<'a> {
    Header { players: i64, numbers: i64 },
    Started { seat: i64 },
    Seating { game: i64, entrants: &'a str },
    Dealt { number: i64 },
    Popped { seat: i64, number: i64, claim: PopClaim },
    Scored { seat: i64, score: i64, total: i64, starred: bool },
    Pushed { seat: i64, number: i64 },
    Final { seat: i64, name: Option<&'a str>, score: i64 },
    Winner { seat: i64, name: Option<&'a str>, score: i64, tied: Vec<i64> },
}

/// Returns `None` for a line in no known wording.
pub fn parse<'a>(text: &'a str, tokenizer: &mut Tokenizer) -> Option<NumberLine<'a>> {
    let (shape, numbers) = tokenizer.split(text);
    let popped = |seat, number, claim| Some(NumberLine::Popped { seat, number, claim });
    if let Some(result) = shape.strip_prefix("thread # # # popped x # # ") {
        let kind = match (result, &numbers[5..]) {
            ("matched need to push # # x back on queue", [3, 5]) => MoveKind::Match,
            ("not matched need to push x # back on queue", [2]) => MoveKind::Miss,
            ("final bonus for object no need to push back", []) => MoveKind::Discard,
            _ => return None,
        };
        return popped(
            numbers[0],
            numbers[3],
            PopClaim::Kind { kind, matches: [numbers[1], numbers[2]], remainder: numbers[4] },
        );
    }
    if let Some(result) = shape.strip_prefix("thread # pop # from the queue ") {
        let (score, back) = match (result, &numbers[2..]) {
            ("scores # will push #", &[score, back]) => (score, Some(back)),
            ("does not score will push #", &[back]) => (0, Some(back)),
            ("scores # nothing to push", &[score]) => (score, None),
            _ => return None,
        };
        return popped(numbers[0], numbers[1], PopClaim::Score { score, back });
    }
    Some(match (shape, numbers) {
        ("number of threads # number of objects #", &[players, numbers]) => {
            NumberLine::Header { players, numbers }
        }
        ("thread # started", &[seat]) => NumberLine::Started { seat },
        ("the dealer inserted #" | "dealer is pushing # to the queue", &[number]) => {
            NumberLine::Dealt { number }
        }
        ("thread # score # total #", &[seat, score, total]) => {
            NumberLine::Scored { seat, score, total, starred: text.contains('*') }
        }
        ("thread # pushed # to back of the queue" | "thread # pushing # to the queue", &[seat, number]) => {
            NumberLine::Pushed { seat, number }
        }
        (_, &[game, ..]) if shape.starts_with("game # players") => {
            NumberLine::Seating { game, entrants: text.split_once(':')?.1.trim() }
        }
        (_, &[seat, .., score]) if shape.starts_with("final score for thread #") => {
            let name = text.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).map(|(name, _)| name);
            let readable = shape == "final score for thread # #"
                || name.is_some() && text.trim_end().ends_with(char::is_numeric);
            return readable.then_some(NumberLine::Final { seat, name, score });
        }
        _ if shape.starts_with("winner ") => return winner(text, tokenizer),
        _ => return None,
    })
}

/// Parses a `Winner` line. A name may hold anything, so the line is read from its end.
fn winner<'a>(text: &'a str, tokenizer: &mut Tokenizer) -> Option<NumberLine<'a>> {
    let body = text.split_once(':')?.1;
    let (name, rest) = match body.to_ascii_lowercase().rfind("(thread") {
        Some(start) => (Some(body[..start].trim()), &body[start..]),
        None => (None, body),
    };
    let (shape, numbers) = tokenizer.split(rest);
    let ties = shape.strip_prefix("thread # with #")?;
    let readable = ties.is_empty()
        || ties.strip_prefix(" tie with").is_some_and(|seats| seats.replace(" thread #", "").is_empty());
    readable.then(|| NumberLine::Winner {
        seat: numbers[0],
        name,
        score: numbers[1],
        tied: numbers[2..].into(),
    })
}
