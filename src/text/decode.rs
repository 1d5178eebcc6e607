//! Decodes files as editors and shells save them: in UTF-8, UTF-16 or Windows-1252.

use std::{
    borrow::Cow,
    io::{self, Cursor, Read},
};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

const SNIFFED_BYTES: u64 = 512;

/// `source` without its byte-order mark, and as UTF-8 if it was UTF-16. Other bytes pass as they are.
pub fn decoded<'a>(mut source: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let mut start = Vec::new();
    source.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(unmarked_utf16(&start)).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(builder.build(Cursor::new(start).chain(source)))
}

/// Decodes UTF-8, and anything else as Windows-1252, since that is most likely from an older Windows program.
pub fn lenient_utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}

/// Recognises UTF-16 that has no byte-order mark: its digits, spaces and line ends all have a zero byte on
/// the same side.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |side| start.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let stands_out = |side| zeros(side) > 4 * zeros(1 - side) && zeros(side) > (start.len() / 32).max(2);
    [UTF_16BE, UTF_16LE]
        .into_iter()
        .enumerate()
        .find_map(|(side, encoding)| stands_out(side).then_some(encoding))
}
