//! Streams the lines of a text file, whatever its encoding and line ends.

use std::{
    borrow::Cow,
    io::{self, BufRead, BufReader, Read},
};

/// Reads a file one line at a time, and refuses a line that is too long to keep.
pub struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    max_line_bytes: usize,
    bytes: Vec<u8>,
    /// Whether the last line ended in a CR, so that an LF after it ends no further line.
    after_cr: bool,
    /// The number of the line last read, or failed on.
    pub number: u64,
}

/// One decoded line, without its line end. Lines are numbered from 1.
pub struct TextLine<'a> {
    pub number: u64,
    pub text: Cow<'a, str>,
    /// False for a last line that has no line end.
    pub ended: bool,
}

#[derive(Debug)]
pub enum LineError {
    Io(io::Error),
    /// The line holds a zero byte, which no text does.
    Binary,
    TooLong,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a, max_line_bytes: usize) -> Lines<'a> {
        let source = BufReader::with_capacity(1 << 16, Box::new(super::decoded(source)) as Box<dyn Read>);
        Lines { source, max_line_bytes, bytes: Vec::new(), after_cr: false, number: 0 }
    }

    pub fn next_line(&mut self) -> Result<Option<TextLine<'_>>, LineError> {
        self.bytes.clear();
        self.number += 1;
        let ended = loop {
            let buffer = self.source.fill_buf().map_err(LineError::Io)?;
            if buffer.is_empty() {
                break false;
            }
            let start = usize::from(std::mem::take(&mut self.after_cr) && buffer[0] == b'\n');
            let stop = buffer[start..].iter().position(|&byte| matches!(byte, b'\n' | b'\r' | 0));
            let end = stop.map_or(buffer.len(), |offset| start + offset);
            self.bytes.extend(&buffer[start..end]);
            let terminator = buffer.get(end).copied();
            self.source.consume(end + usize::from(terminator.is_some()));
            match terminator {
                _ if self.bytes.len() > self.max_line_bytes => return Err(LineError::TooLong),
                Some(0) => return Err(LineError::Binary),
                Some(byte) => {
                    self.after_cr = byte == b'\r';
                    break true;
                }
                None => {}
            }
        };
        if !ended && self.bytes.is_empty() {
            self.number -= 1;
            return Ok(None);
        }
        Ok(Some(TextLine { number: self.number, text: super::lenient_utf8(&self.bytes), ended }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<String>, LineError> {
        let mut lines = Lines::new(bytes, 8);
        std::iter::from_fn(|| lines.next_line().map(|line| line.map(|line| line.text.into())).transpose())
            .collect()
    }

    #[test]
    fn every_encoding_and_line_end_reads_alike() {
        let utf16 =
            |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for saved in [
            "2 5\n\nZoë\n".into(),
            "\u{feff}2 5\r\n\r\nZoë".into(),
            b"2 5\r\rZo\xeb\r".into(),
            utf16("\u{feff}2 5\r\n\nZoë", u16::to_le_bytes),
            utf16("\u{feff}2 5\n\nZoë", u16::to_be_bytes),
        ] {
            assert_eq!(read(&saved).unwrap(), ["2 5", "", "Zoë"], "{saved:?}");
        }
    }

    #[test]
    fn binary_and_endless_lines_are_refused() {
        assert!(matches!(read(b"ab\ncd\0"), Err(LineError::Binary)));
        assert!(matches!(Lines::new(io::repeat(b'x'), 8).next_line(), Err(LineError::TooLong)));
    }
}
