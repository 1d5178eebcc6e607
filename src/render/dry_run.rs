//! Lists the cells that a sweep would play, and about how long each would take.

use croupier_core::{spec::duration, text::counted};

use super::table::{Column, Table};
use crate::{report::Report, sweep::forecast};

pub fn render(report: &Report, cores: usize) -> String {
    let plan = &report.plan;
    let mut table = Table::new(vec![Column::text(""), Column::word(""), Column::number("")]);
    let mut cells = 0;
    let mut total_ns = 0.0;
    for cell in report.cells.iter().filter(|cell| !cell.is_finished(plan)) {
        let left = 1.0 - cell.trials.len() as f64 / f64::from(plan.trials);
        let ns = left * forecast::cell_ns(plan, &cell.case, &cell.strategy, cores);
        table.push(vec![cell.case.to_string(), cell.strategy.clone(), duration::rounded(ns)]);
        cells += 1;
        total_ns += ns;
    }
    let work = match plan.searches() {
        true => format!("a search in each of {}", counted(cells, "cell")),
        false => format!("{} of {}", counted(cells, "cell"), counted(plan.trials, "trial")),
    };
    table.to_text() + &format!("{work}: roughly {}, judging by typical speeds\n", duration::rounded(total_ns))
}
