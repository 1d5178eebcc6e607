//! Decodes UTF-8, UTF-16 and Windows-1252.

use std::{borrow::Cow, io::Read};

use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// `source` without its byte-order mark, and as UTF-8 if that mark was UTF-16's. Other bytes pass as they are.
pub fn decoded(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Decodes UTF-8, and anything else as Windows-1252, since that is most likely from an older Windows program.
pub fn lenient_utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::Borrowed)
}
