//! These helpers make any text safe to put in Markdown.

use croupier_core::text::printable;

/// A backslash before whatever could become markup, a link or a mention.
pub fn escaped(text: &str) -> String {
    let mut safe = String::new();
    let text = printable(text)
        .replace("www.", "www\u{200b}.")
        .replace('@', "@\u{200b}")
        .replace("://", ":\u{200b}//");
    for (at, character) in text.char_indices() {
        let opens_a_list = at == 0 && "-+".contains(character);
        if opens_a_list || "\\`*_[]<>|#&~$!".contains(character) {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

pub fn bullets(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("- {}\n", escaped(sentence))).collect()
}
