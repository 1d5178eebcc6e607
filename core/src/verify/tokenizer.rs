//! Reduces a line to its words and numbers, so that case, spacing and punctuation do not matter.
//!
//! The readers match on a line's *shape*: its words in lower case, with `#` for each number.

use std::borrow::Cow;

/// Splits lines, and reuses its buffers from one line to the next.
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
