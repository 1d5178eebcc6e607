//! This module writes a report as JSON.

use std::io::{self, Write};

use croupier_core::text::controls_a_terminal;
use serde::Serialize;

/// Writes one line of JSON in which no character can steer a terminal.
pub fn write_json(report: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // Workers' messages use `to_string` too, so the build holds one serialiser for each shared type.
    write_escaped(&serde_json::to_string(report)?, out)
}

/// In compact JSON such a character can only be inside a string, where its escape reads back the same.
fn write_escaped(mut json: &str, out: &mut dyn Write) -> io::Result<()> {
    while let Some((at, character)) =
        json.char_indices().find(|&(_, character)| controls_a_terminal(character))
    {
        write!(out, "{}\\u{:04x}", &json[..at], u32::from(character))?;
        json = &json[at + character.len_utf8()..];
    }
    writeln!(out, "{json}")?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_steer_a_terminal_is_escaped_and_reads_back_the_same() {
        let text = "é\x1b\u{9b}\\\u{202e}!";
        let mut json = Vec::new();
        write_json(&text, &mut json).unwrap();
        assert_eq!(str::from_utf8(&json).unwrap(), "\"é\\u001b\\u009b\\\\\\u202e!\"\n");
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
    }
}
