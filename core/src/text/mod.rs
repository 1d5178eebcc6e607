//! Formats text that is safe to print.

/// Whether `character` could control a terminal, break a line or reorder the text around it.
pub fn controls_a_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with everything that could control a terminal written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if controls_a_terminal(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Terminal output fits this many columns.
pub const WIDTH: usize = 100;

/// `text` wrapped and made safe for a terminal, after `lead` and indented to match. A short piece of code in
/// backquotes stays on one line, so that it can be copied.
pub fn paragraph(lead: &str, text: &str) -> String {
    const HARD_SPACE: &str = "\u{e000}";
    let harden = |(index, piece): (usize, &str)| match index % 2 == 1 && lead.len() + piece.len() < WIDTH - 10
    {
        true => piece.replace(' ', HARD_SPACE),
        false => piece.into(),
    };
    let text = printable(text).split('`').enumerate().map(harden).collect::<Vec<_>>().join("`");
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&text, options).replace(HARD_SPACE, " ") + "\n"
}

/// The start of a line, to quote in a message.
pub fn excerpt(line: &str) -> String {
    match line.trim().char_indices().nth(80) {
        Some((end, _)) => format!("`{}...`", &line.trim()[..end]),
        None => format!("`{}`", line.trim()),
    }
}

/// Prints a count with its noun: `1 core`, `2 cores`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Prints a list as `a, b and c`, or as `a, b and 5 more` beyond `most` items.
pub fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > most {
        let more = items.split_off(most - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_control_characters_are_escaped() {
        assert_eq!(printable("Zoë 李\x1b[2J\t\u{9b}\u{202e}"), "Zoë 李\\u{1b}[2J\\t\\u{9b}\\u{202e}");
    }

    #[test]
    fn a_short_piece_of_code_is_never_wrapped() {
        let (words, code) = ("word ".repeat(18), "`a = { b = 1 }`");
        assert_eq!(
            paragraph("- ", &format!("{words}{code}.")),
            format!("- {}\n  {code}.\n", words.trim_end())
        );
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(
            [listed(1..2, 3), listed(1..4, 3), listed(1..9, 3)],
            ["1", "1, 2 and 3", "1, 2 and 6 more"]
        );
    }
}
