//! This module writes what `sweep` prints: the table, and the sentences under it.

use croupier_core::text::{counted, listed, paragraph};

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
    report::{Report, Status},
};

/// The findings fit on a screen of 24 lines, with their heading, the names of the files and the prompt.
const MOST_LINES: usize = 19;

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
    if let Some(table) = super::memory::table(report) {
        passage.extend([Block::Heading(super::memory::TITLE.into()), Block::Table(table)]);
    }
    passage.extend(causes::omissions(report).into_iter().map(Block::Note));
    let findings::Passages { answer, mut ranking, details, has_one_ranking } = findings::passages(report);
    let answer = blocks::to_text(&answer) + &pointers(report);
    if !has_one_ranking || (blocks::to_text(&ranking) + &answer).lines().count() > MOST_LINES {
        passage.extend(has_one_ranking.then(|| Block::Heading("The ranking".into())));
        passage.append(&mut ranking);
    }
    passage.extend(details);
    passage.extend(titled("What to distrust", figures::doubts(report)));
    passage.push(Block::Heading("Findings".into()));
    let gap = if ranking.is_empty() { "" } else { "\n" };
    passage.append(&mut ranking);
    format!("{}{gap}{answer}", blocks::to_text(&passage))
}

/// Tells a reader who sees only the findings of what has scrolled away, and should not be missed.
fn pointers(report: &Report) -> String {
    let failed = report.cells.iter().filter(|cell| cell.status != Status::Ok).count();
    let doubts = figures::doubts(report).len();
    let things = [
        (failed > 0).then(|| format!("why {} failed", counted(failed, "row"))),
        (doubts > 0).then(|| format!("{} to distrust these figures", counted(doubts, "reason"))),
    ];
    match listed(things.into_iter().flatten(), 2) {
        things if things.is_empty() => things,
        things => paragraph("", &format!("See above for {things}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
    fn the_findings_come_last_and_fit_on_a_screen_however_many_strategies_there_are() {
        for (strategies, has_the_ranking) in [(3, true), (30, false)] {
            let cells = (0..strategies).flat_map(|index| {
                [2, 4].map(|n| cell(case(n), &format!("q{index}/recv"), &[f64::from(1 + index); 6][..]))
            });
            let mut cells: Vec<_> = cells.collect();
            cells
                .iter_mut()
                .skip(8)
                .step_by(2)
                .for_each(|cell| cell.fail(Status::Stalled, "it stalled".into()));
            let text = render(&crate::report::made_up::described(cells));
            let findings = text.rsplit_once("\nFindings\n").unwrap().1;
            assert!(findings.lines().count() <= 21 && findings.contains("Use q"), "{findings}");
            assert_eq!(findings.contains("how to get it"), has_the_ranking);
        }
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
