//! The lines of a number game or a tournament, in both wordings.

use super::words::Words;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Discard,
    Match,
    Miss,
}

/// What a pop's line says will follow from it.
#[derive(Clone, Copy)]
pub enum Claim {
    Sample { kind: Kind, matches: [i64; 2], remainder: i64 },
    Statement { score: i64, back: Option<i64> },
}

pub enum Line<'a> {
    Header { players: i64, numbers: i64 },
    Started { seat: i64 },
    Seating { game: i64, entrants: &'a str },
    Dealt { number: i64 },
    Popped { seat: i64, number: i64, claim: Claim },
    Scored { seat: i64, score: i64, total: i64, starred: bool },
    Pushed { seat: i64, number: i64 },
    Final { seat: i64, name: Option<&'a str>, score: i64 },
    Winner { seat: i64, name: Option<&'a str>, score: i64, tied: Vec<i64> },
}

pub fn parse<'a>(text: &'a str, words: &mut Words) -> Option<Line<'a>> {
    let (shape, numbers) = words.split(text);
    let popped = |seat, number, claim| Some(Line::Popped { seat, number, claim });
    if let Some(result) = shape.strip_prefix("thread # # # popped x # # ") {
        let kind = match (result, &numbers[5..]) {
            ("matched need to push # # x back on queue", [3, 5]) => Kind::Match,
            ("not matched need to push x # back on queue", [2]) => Kind::Miss,
            ("final bonus for object no need to push back", []) => Kind::Discard,
            _ => return None,
        };
        return popped(
            numbers[0],
            numbers[3],
            Claim::Sample { kind, matches: [numbers[1], numbers[2]], remainder: numbers[4] },
        );
    }
    if let Some(result) = shape.strip_prefix("thread # pop # from the queue ") {
        let (score, back) = match (result, &numbers[2..]) {
            ("scores # will push #", &[score, back]) => (score, Some(back)),
            ("does not score will push #", &[back]) => (0, Some(back)),
            ("scores # nothing to push", &[score]) => (score, None),
            _ => return None,
        };
        return popped(numbers[0], numbers[1], Claim::Statement { score, back });
    }
    Some(match (shape, numbers) {
        ("number of threads # number of objects #", &[players, numbers]) => Line::Header { players, numbers },
        ("thread # started", &[seat]) => Line::Started { seat },
        ("the dealer inserted #" | "dealer is pushing # to the queue", &[number]) => Line::Dealt { number },
        ("thread # score # total #", &[seat, score, total]) => {
            Line::Scored { seat, score, total, starred: text.contains('*') }
        }
        ("thread # pushed # to back of the queue" | "thread # pushing # to the queue", &[seat, number]) => {
            Line::Pushed { seat, number }
        }
        (_, &[game, ..]) if shape.starts_with("game # players") => {
            Line::Seating { game, entrants: text.split_once(':')?.1.trim() }
        }
        (_, &[seat, .., score]) if shape.starts_with("final score for thread #") => {
            let name = text.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')')).map(|(name, _)| name);
            let readable = shape == "final score for thread # #"
                || name.is_some() && text.trim_end().ends_with(char::is_numeric);
            return readable.then_some(Line::Final { seat, name, score });
        }
        _ if shape.starts_with("winner ") => return winner(text, words),
        _ => return None,
    })
}

/// A name may hold anything, so the line is read from its end.
fn winner<'a>(text: &'a str, words: &mut Words) -> Option<Line<'a>> {
    let body = text.split_once(':')?.1;
    let (name, rest) = match body.to_ascii_lowercase().rfind("(thread") {
        Some(start) => (Some(body[..start].trim()), &body[start..]),
        None => (None, body),
    };
    let (shape, numbers) = words.split(rest);
    let ties = shape.strip_prefix("thread # with #")?;
    let readable = ties.is_empty()
        || ties.strip_prefix(" tie with").is_some_and(|seats| seats.replace(" thread #", "").is_empty());
    readable.then(|| Line::Winner { seat: numbers[0], name, score: numbers[1], tied: numbers[2..].into() })
}
