//! This module writes what `sweep` prints: the table, and the sentences under it.

use super::{
    causes,
    columns::{self, Width},
    findings,
};
use crate::{
    render::{
        blocks::{self, Block, titled},
        figures,
    },
    report::Report,
};

/// The findings come last, since that is what a terminal still shows when the command ends.
pub fn render(report: &Report) -> String {
    let mut preamble = figures::hosts(report);
    preamble.push(figures::method(report));
    preamble.extend(report.absences());
    let mut passage: Vec<_> = preamble.into_iter().map(Block::Note).collect();
    passage.extend(columns::tables(report, Width::Terminal).into_iter().map(Block::Table));
    let most_contended = causes::most_contended(report);
    if let Some(table) = causes::table(report, |case| Some(*case) == most_contended) {
        let place = if report.cases().len() > 1 { ", in the most contended case" } else { "" };
        passage.extend([Block::Heading(format!("{}{place}", causes::TITLE)), Block::Table(table)]);
    }
    passage.extend(causes::omissions(report).into_iter().map(Block::Note));
    passage.push(Block::Heading("Findings".into()));
    passage.extend(findings::blocks(report));
    passage.extend(titled("What to distrust", figures::doubts(report)));
    blocks::to_text(&passage)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Status;
    use crate::report::made_up::{case, cell, report};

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
