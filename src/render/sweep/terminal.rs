//! This module writes what `sweep` prints: the table, and the sentences under it.

use super::columns::{self, Width};
use crate::{
    render::figures,
    report::{Report, findings},
    text::paragraph,
};

pub fn render(report: &Report) -> String {
    let mut out: String = figures::hosts(report).iter().map(|host| paragraph("", host)).collect();
    out += &paragraph("", &figures::method(report));
    out.extend(report.absences().iter().map(|sentence| paragraph("", sentence)));
    for table in columns::tables(report, Width::Terminal) {
        out.push('\n');
        out += &table.to_text();
    }
    for (title, sentences) in
        [("Findings", findings::all(report)), ("What to distrust", figures::doubts(report))]
    {
        if !sentences.is_empty() {
            out += &format!("\n{title}\n");
            out.extend(sentences.iter().map(|sentence| paragraph("- ", sentence)));
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        report::made_up::{case, cell, report},
        worker::Status,
    };

    #[test]
    fn a_row_gives_each_figure() {
        let table = render(&report(vec![
            cell(case(4), "array/spin", &[8.0; 6]),
            cell(case(4), "mutex/condvar", &[0.5; 6]),
        ]));
        let words = |name| {
            table
                .lines()
                .find(|line| line.starts_with(name))
                .unwrap()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(words("  array"), "array/spin 8.00M 16.0x 16.0-16.0 faster - - - - 250ns 1.00");
        assert_eq!(words("  mutex"), "mutex/condvar 500k - - baseline - - - - 4.00us 1.00");
    }

    #[test]
    fn long_names_and_reasons_fit_100_columns_and_cannot_steer_the_terminal() {
        let mut failed = cell(case(4), "mutex/park", &[]);
        failed.fail(Status::FailedAudit, "a long \x1b[31m reason ".repeat(20));
        let long = cell(case(4), &format!("{}/adaptive", "q".repeat(60)), &[0.0001; 6]);
        let table = render(&report(vec![long, failed, cell(case(4), "mutex/condvar", &[1.0; 6])]));
        assert!(table.lines().all(|line| line.len() <= 100) && !table.contains('\x1b'), "{table}");
    }
}
