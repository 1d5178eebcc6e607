//! This module turns the line and column of a JSON error into a path, such as `cells[2].host`.
//!
//! Tracking the path while parsing would compile a second copy of every deserialiser.

/// A segment is one step of a path: into an object's field, or into an array's element.
enum PathSegment<'a> {
    /// The key is `None` until it has been read.
    Key(Option<&'a str>),
    Index(usize),
}

/// The path to where `error` arose in `json`, which must be well formed. It is empty at the top level.
pub fn of_error(json: &str, error: &serde_json::Error) -> String {
    let earlier_lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column();
    let parsed = &json[..json.floor_char_boundary(offset)];
    let mut segments = open_segments(parsed);
    // Just after a comma, the fault may lie in the value on either side, so only their parent is named.
    if parsed.trim_end().ends_with(',') {
        segments.pop();
    }
    let mut path = String::new();
    for segment in segments {
        match segment {
            PathSegment::Key(Some(key)) if path.is_empty() => path += key,
            PathSegment::Key(Some(key)) => path += &format!(".{key}"),
            PathSegment::Key(None) => {}
            PathSegment::Index(index) => path += &format!("[{index}]"),
        }
    }
    path
}

/// A segment for each object and array that is still open at the end of `parsed`.
fn open_segments(parsed: &str) -> Vec<PathSegment<'_>> {
    let mut segments = Vec::new();
    let mut bytes = parsed.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, segments.last_mut()) {
            (b'{', _) => segments.push(PathSegment::Key(None)),
            (b'[', _) => segments.push(PathSegment::Index(0)),
            (b'}' | b']', _) => _ = segments.pop(),
            (b',', Some(PathSegment::Key(key))) => *key = None,
            (b',', Some(PathSegment::Index(index))) => *index += 1,
            (b'"', innermost) => {
                let end = closing_quote(&mut bytes).unwrap_or(parsed.len());
                if let Some(PathSegment::Key(key @ None)) = innermost {
                    *key = Some(&parsed[at + 1..end]);
                }
            }
            _ => {}
        }
    }
    segments
}

/// Consumes the rest of a string, and returns where it ends.
fn closing_quote(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Option<usize> {
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at),
            (_, b'\\') => _ = bytes.next(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn path(json: &str) -> String {
        let error =
            serde_json::from_str::<BTreeMap<String, Vec<BTreeMap<String, [u8; 2]>>>>(json).unwrap_err();
        of_error(json, &error)
    }

    #[test]
    fn a_wrong_value_is_named_by_its_keys_and_indices() {
        assert_eq!(path(r#"{"a": [], "b": [{}, {"c": [1, 2], "d": [3, -4]}]}"#), "b[1].d[1]");
        assert_eq!(path("{\r\n \"é\": [\n  {\"c\": {}}\n ]\n}"), "é[0].c");
        assert_eq!(path(r#"{"a": [{"c": [1]}]}"#), "a[0].c");
        assert_eq!(path("7"), "");
    }

    #[test]
    fn punctuation_inside_a_string_is_not_structure() {
        assert_eq!(path(r#"{"[{,\"\\": [], "b": [{"c": ["],", 2]}]}"#), "b[0].c[0]");
    }

    #[test]
    fn between_two_elements_only_the_array_is_named() {
        assert_eq!(path(r#"{"a": [{"c": [1, []]}]}"#), "a[0].c");
    }
}
