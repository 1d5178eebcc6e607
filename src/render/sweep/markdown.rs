//! A sweep in Markdown is its findings and its table, for a pull request or a job summary.

use super::columns;
use crate::{
    render::{figures, markdown::bullets},
    report::{Report, findings},
};

pub fn render(report: &Report) -> String {
    let mut out = format!("## Findings\n\n{}\n## Cells\n", bullets(&findings::all(report)));
    for table in columns::tables(report, columns::Width::Wide) {
        out.push('\n');
        out += &table.to_markdown();
    }
    let mut notes = figures::hosts(report);
    notes.push(figures::method(report));
    notes.extend(report.absences());
    notes.extend(figures::doubts(report));
    out + &format!("\n## Method and what to distrust\n\n{}", bullets(&notes))
}
