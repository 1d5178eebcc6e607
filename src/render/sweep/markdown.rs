//! A sweep in Markdown is its findings and its table, for a pull request or a job summary.

use super::{causes, columns, findings};
use crate::{
    render::{blocks, figures, markdown::bullets},
    report::Report,
};

pub fn render(report: &Report) -> String {
    let findings::Passages { answer, ranking, details, .. } = findings::passages(report);
    let findings: String =
        [answer, ranking, details].iter().map(|passage| blocks::to_markdown(passage)).collect();
    let mut out = format!("## Findings\n\n{findings}## Every result\n");
    for table in columns::tables(report, columns::Width::Wide) {
        out.push('\n');
        out += &table.to_markdown();
    }
    if let Some(table) = causes::table(report, |_| true) {
        out += &format!("\n## {}\n\n{}", causes::TITLE, table.to_markdown());
    }
    if let Some(table) = super::memory::table(report) {
        out += &format!("\n## {}\n\n{}", super::memory::TITLE, table.to_markdown());
    }
    let mut notes = figures::hosts(report);
    notes.push(figures::method(report));
    notes.extend(report.absences());
    notes.extend(causes::omissions(report));
    notes.extend(figures::doubts(report));
    out + &format!("\n## Method and what to distrust\n\n{}", bullets(&notes))
}
