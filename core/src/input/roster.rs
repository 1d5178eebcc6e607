//! Reads a tournament's roster: a header `N T p`, and then p names.

use std::io::Read;

use super::lines::{LineError, Lines};
use crate::{
    spec::{limits, number::count},
    text::{counted, excerpt, printable},
};

const SEPARATORS: [char; 3] = [',', ';', '\t'];

/// The size of a tournament's games and the names of its entrants.
#[derive(Debug, PartialEq)]
pub struct Roster {
    pub players: usize,
    pub numbers: u64,
    /// The names, each safe to print and followed by a newline. They share one string, since there may be
    /// millions.
    names: String,
}

/// The number of a line, and what is wrong with it.
pub type RosterError = (u64, String);

impl Roster {
    pub fn names(&self) -> Vec<&str> {
        self.names.lines().collect()
    }

    pub fn read(source: impl Read) -> Result<Roster, RosterError> {
        let mut bytes = Vec::new();
        source
            .take(limits::ROSTER_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| (1, error.to_string()))?;
        if bytes.len() as u64 > limits::ROSTER_BYTES {
            return Err((1, "the roster is over the limit of 16 MiB; split it".into()));
        }
        let mut lines = Lines::new(&bytes[..], usize::MAX);
        let (header_line, [n, t, promised]) = find_header(&mut lines)?;
        let at_header = |cause| (header_line, cause);
        let players = limits::check_players(n).map_err(|error| at_header(error.to_string()))?;
        let numbers = limits::check_numbers(t).map_err(|error| at_header(error.to_string()))?;
        if promised < n {
            let promise = counted(promised, "player");
            return Err(at_header(format!(
                "the header promises {promise}, too few for {n} seats; p must be at least N"
            )));
        }
        let mut names = String::new();
        let mut found = 0;
        let mut first_spare = None;
        while let Some((line, name)) = next_entry(&mut lines)? {
            found += 1;
            if found > promised {
                first_spare.get_or_insert(line);
            }
            names += &(printable(&name) + "\n");
        }
        if found != promised {
            let follow = if found == 1 { "1 name follows".into() } else { format!("{found} names follow") };
            let spare =
                first_spare.map_or(String::new(), |line| format!(" (the first too many is on line {line})"));
            return Err(at_header(format!("the header promises {promised} players, but {follow}{spare}")));
        }
        Ok(Roster { players, numbers, names })
    }
}

/// Finds the first line of three counts, and returns its number and the counts. Whatever stands above it is a
/// title or a comment.
fn find_header(lines: &mut Lines) -> Result<(u64, [u64; 3]), RosterError> {
    // The line to blame if there is no header: the first that has a count, or else the first of all.
    let mut likeliest: Option<(bool, u64, String)> = None;
    while let Some((line, text)) = next_entry(lines)? {
        let content = text.split('#').next().unwrap_or("");
        let is_gap = |character: char| {
            character.is_whitespace() || SEPARATORS.contains(&character) || "\"|".contains(character)
        };
        let fields: Vec<_> = content.split(is_gap).filter(|field| !field.is_empty()).map(count).collect();
        if let [Ok(n), Ok(t), Ok(p)] = fields[..] {
            return Ok((line, [n, t, p]));
        }
        let has_count = fields.iter().any(Result::is_ok);
        if !fields.is_empty() && likeliest.as_ref().is_none_or(|(had_count, ..)| has_count && !had_count) {
            likeliest = Some((has_count, line, excerpt(&text)));
        }
    }
    let (_, line, found) = likeliest.unwrap_or((false, 1, "nothing".into()));
    Err((
        line,
        format!(
            "expected a header of three whole numbers, `N T p` (seats, numbers, players), but found {found}"
        ),
    ))
}

/// The next line that is not blank, without what a spreadsheet adds to it.
fn next_entry(lines: &mut Lines) -> Result<Option<(u64, String)>, RosterError> {
    loop {
        match lines.next_line() {
            Ok(None) => return Ok(None),
            Ok(Some(line)) => match unwrapped(&line.text) {
                entry if entry.is_empty() => {}
                entry => return Ok(Some((line.number, entry))),
            },
            Err(LineError::Io(error)) => return Err((lines.number, error.to_string())),
            Err(_) => {
                return Err((
                    lines.number,
                    "this is a binary file, or UTF-16 with no byte-order mark; save the roster as UTF-8 text or CSV".into(),
                ));
            }
        }
    }
}

/// Strips the quotes, separators and empty cells that a spreadsheet puts around a name.
fn unwrapped(line: &str) -> String {
    // A stray byte-order mark comes from joining files, and Ctrl-Z ends old DOS ones.
    let is_padding = |character: char| {
        character.is_whitespace() || SEPARATORS.contains(&character) || "\u{feff}\u{1a}".contains(character)
    };
    let mut entry = line.trim_matches(is_padding);
    while let Some(rest) = entry
        .strip_suffix("\"\"")
        .filter(|rest| rest.is_empty() || rest.trim_end_matches(' ').ends_with(SEPARATORS))
    {
        entry = rest.trim_end_matches(is_padding);
    }
    match entry.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if !inside.replace("\"\"", "").contains('"') => {
            inside.replace("\"\"", "\"").trim().into()
        }
        _ => entry.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_roster_reads_the_same_however_it_was_saved() {
        for saved in [
            "2 10 3\nAnn Lee\nZoë\n李\n",
            "# cup\n\nSpring Cup 2026\nN T p\n 2\t10\t3 \n\n Ann Lee \nZoë\n\n李",
            "sep=;\r\n2;10;3\r\nAnn Lee;;\r\n;;\r\nZoë;;\r\n李;;\r\n\u{1a}",
            "\"2\",\"10\",\"3\"\n\"Ann Lee\",\"\",\"\"\n\"Zoë\",,\n\"\",\"\",\"\"\n李, ,",
            "2, 10.0, 3 # seats, numbers, players\nAnn Lee\nZoë\n李\n",
        ] {
            let roster = Roster::read(saved.as_bytes()).unwrap();
            assert_eq!(
                (roster.players, roster.numbers, roster.names()),
                (2, 10, vec!["Ann Lee", "Zoë", "李"]),
                "{saved}"
            );
        }
    }

    #[test]
    fn a_name_is_its_whole_line() {
        let roster = Roster::read(
            &b"2 1 6\nLee, Ann\n\"Al \"\"Ace\"\"\",,\n\"A\" and \"B\"\n#1 fan\n1 2 3\nE\x1b[2Jve"[..],
        )
        .unwrap();
        assert_eq!(
            roster.names(),
            ["Lee, Ann", "Al \"Ace\"", "\"A\" and \"B\"", "#1 fan", "1 2 3", "E\\u{1b}[2Jve"]
        );
    }

    #[test]
    fn each_flaw_has_its_line_and_its_counts() {
        for (saved, line, cause) in [
            ("\n2 5 3\nA\nB", 2, "promises 3 players, but 2 names follow"),
            ("2 5 2\nA\nB\nC", 1, "promises 2 players, but 3 names follow (the first too many is on line 4)"),
            ("3 5 2\nA\nB", 1, "promises 2 players, too few for 3 seats"),
            ("1 5 2\nA\nB", 1, "never ends"),
            ("Cup\n2 five 2\nA\nB", 2, "found `2 five 2`"),
            ("2 5\nA\nB", 1, "three whole numbers"),
            ("", 1, "found nothing"),
            ("2 5 2\nA\nB\0", 3, "binary"),
        ] {
            let flaw = Roster::read(saved.as_bytes()).unwrap_err();
            assert!(flaw.0 == line && flaw.1.contains(cause), "{saved:?}: {flaw:?}");
        }
        assert!(Roster::read(std::io::repeat(b'\n')).unwrap_err().1.contains("16 MiB"));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(3_000))]

        #[test]
        fn no_bytes_panic_or_reach_the_terminal_raw(
            start in prop::sample::select(vec![&b""[..], b"2 1 2\n", b"2 1 2\nA\n", b"\xff\xfe"]),
            rest in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"\"\",;\n\r 23"[..])], 0..24),
        ) {
            if let Ok(roster) = Roster::read(&[start, &rest].concat()[..]) {
                prop_assert!(roster.names().len() >= roster.players);
                prop_assert!(!roster.names().concat().contains(char::is_control));
            }
        }
    }
}
