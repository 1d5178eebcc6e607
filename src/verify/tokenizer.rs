//! Reduces a line to its words and numbers, so that case, spacing and punctuation do not matter.
//!
//! The readers match on a line's *shape*: its words in lower case, with `#` for each number.

use std::borrow::Cow;

use super::cards::rank;

/// A `Tokenizer` splits lines, and reuses its buffers from one line to the next.
#[derive(Default)]
pub struct Tokenizer {
    pub shape: String,
    pub numbers: Vec<i64>,
}

impl Tokenizer {
    /// Returns the shape and the numbers of `line`. For `Thread 0 score : 5` they are `thread # score #`, and
    /// 0 and 5.
    pub fn split(&mut self, line: &str) -> (&str, &[i64]) {
        self.shape.clear();
        self.numbers.clear();
        let bytes = line.as_bytes();
        let mut start = 0;
        while let Some(first) = line[start..].chars().next() {
            let rest = &line[start..];
            let run = |within: fn(char) -> bool| {
                &rest[..rest.find(|character| !within(character)).unwrap_or(rest.len())]
            };
            let length = if first.is_ascii_digit() {
                let digits = run(|character| character.is_ascii_digit());
                let negative =
                    matches!(bytes[..start], [b'-'] | [.., b' ' | b'=' | b':' | b'(' | b',', b'-']);
                // "x -2" is a label's subtraction, not a number below zero.
                let sign = if negative && !self.shape.ends_with(" push x ") { -1 } else { 1 };
                self.push_number(sign * digits.parse().unwrap_or(i64::MAX));
                digits.len()
            } else if first.is_alphanumeric() {
                let word = run(|character| character.is_alphanumeric() && !character.is_ascii_digit());
                self.shape.extend(word.chars().map(|letter| letter.to_ascii_lowercase()).chain([' ']));
                word.len()
            } else {
                first.len_utf8()
            };
            start += length;
        }
        (self.shape.trim_end(), &self.numbers)
    }

    fn push_number(&mut self, number: i64) {
        self.shape.push_str("# ");
        self.numbers.push(number);
    }
}

pub fn only_numbers(shape: &str) -> bool {
    shape.bytes().all(|byte| matches!(byte, b'#' | b' '))
}

/// Removes a terminal's colour codes.
pub fn without_colours(line: &str) -> Cow<'_, str> {
    let Some((plain, coloured)) = line.split_once("\x1b[") else { return line.into() };
    let after_code = |part: &'_ str| -> String {
        part.trim_start_matches(|character: char| character.is_ascii_digit() || character == ';')
            .chars()
            .skip(1)
            .collect()
    };
    (plain.to_owned() + &coloured.split("\x1b[").map(after_code).collect::<String>()).into()
}

/// Whether a line that neither reader recognises might record play. If so, it must not be skipped as a banner
/// or a remark.
pub fn looks_like_action(line: &str) -> bool {
    const OPENINGS: [&str; 9] =
        ["win ", "draws", "discard", "dealer", "the dealer", "deck", "winner", "final score", "hand "];
    const VERBS: [&str; 12] =
        ["draw", "drew", "discard", "deal", "pop", "push", "insert", "score", "hand", "win", "won", "queue"];
    let mut tokenizer = Tokenizer::default();
    let (shape, numbers) = tokenizer.split(line);
    let is_verb = |word: &str| {
        let is_ending = |ending| matches!(ending, "" | "s" | "d" | "ed" | "es" | "t" | "ing" | "ped" | "n");
        VERBS.iter().any(|verb| word.strip_prefix(verb).is_some_and(is_ending))
    };
    // A date or a time is only numbers too.
    let is_list = only_numbers(shape) && !line.contains(['-', '/', ':', '.']);
    let is_rank = |word: &str| word != "a" && word != "t" && rank(word).is_some();
    let names_card = shape.split(' ').skip_while(|word| !is_verb(word)).any(is_rank);
    let mut word_pairs = shape.split(' ').zip(shape.split(' ').skip(1));
    let names_player_in_words = word_pairs.any(|(word, next)| word == "player" && is_rank(next));
    names_card
        || names_player_in_words
        || shape.starts_with("p # ")
        || shape.contains("thread #")
        || shape.contains("player #")
        || matches!(shape, "thread" | "player")
        || OPENINGS.iter().any(|opening| shape.starts_with(opening))
        || !numbers.is_empty() && (is_list || shape.split(' ').any(is_verb))
}
