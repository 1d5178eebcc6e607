//! The findings and the table, for a pull request or a job summary.

use super::{columns, figures};
use crate::{
    report::{Report, findings},
    text::printable,
};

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

pub fn bullets(sentences: Vec<String>) -> String {
    sentences.iter().map(|sentence| format!("- {}\n", escaped(sentence))).collect()
}

pub fn line(cells: Vec<String>) -> String {
    format!("| {} |\n", cells.iter().map(|cell| escaped(cell.trim())).collect::<Vec<_>>().join(" | "))
}

pub fn render(report: &Report) -> String {
    let mut out = format!("## Findings\n\n{}\n## Cells\n", bullets(findings::all(report)));
    for (columns, groups) in columns::tables(report, true) {
        let headings: Vec<_> = columns.headings(report).into_iter().map(columns::one_line).collect();
        out.push('\n');
        out += &line([&["case".into()], &headings[..], &["notes".into()]].concat());
        out += &format!("|---|---|{}---|\n", "--:|".repeat(headings.len() - 1));
        for cell in groups.into_iter().flat_map(|(_, cells)| cells) {
            let remark = columns.remark(cell).unwrap_or_default();
            out += &line([vec![cell.case.to_string()], columns.row(report, cell), vec![remark]].concat());
        }
    }
    let notes =
        [figures::hosts(report), vec![figures::method(report)], report.absences(), figures::doubts(report)]
            .concat();
    out + &format!("\n## Method and what to distrust\n\n{}", bullets(notes))
}
