//! The table that `compare` prints.

use super::{figures::MISSING, grid::Grid};
use crate::{
    report::{
        Interval,
        compare::{Comparison, Outcome, Row},
    },
    text::counted,
};

/// `baseline` is what each run's speeds were taken against, unless they are raw.
pub fn render(comparison: &Comparison, baseline: Option<&str>) -> String {
    let mut grid = Grid::default();
    let speed = baseline.map_or("raw".into(), |baseline| format!("the ratio to {baseline} within each run"));
    let judged = counted(comparison.judged, "cell");
    grid.note("", &format!("Change from old to new. Speed is {speed}; p99 is raw. Intervals hold at 95% for {judged} at once."));
    grid.note("", "");
    grid.row(["strategy", "speed", "interval", "p99", "interval", "verdict"]);
    let mut case = None;
    for row in &comparison.rows {
        if case.replace(row.old.case) != Some(row.old.case) {
            let stand_in = row.baseline.filter(|_| row.baseline != baseline);
            let stand_in =
                stand_in.map_or(String::new(), |name| format!("; {name} stands in as the baseline"));
            grid.note(
                "",
                &format!("{} (p99 of {}{stand_in})", row.old.case, row.old.case.tail_metric().name()),
            );
        }
        let ([speed, speed_span], [p99, p99_span]) = (change(row.speed), change(row.p99));
        grid.row([format!("  {}", row.old.strategy), speed, speed_span, p99, p99_span, verdict(row)]);
    }
    grid.finish()
}

pub fn change(times: Option<Interval>) -> [String; 2] {
    let percent = |times: f64| format!("{:+.1}%", 100.0 * (times - 1.0));
    let span = times
        .and_then(|times| times.ends())
        .map(|(low, high)| format!("{} to {}", percent(low), percent(high)));
    [times.map(|times| percent(times.estimate)), span].map(|text| text.unwrap_or(MISSING.into()))
}

fn verdict(row: &Row) -> String {
    match row.outcome {
        Outcome::Judged => row.speed.map_or(MISSING, |speed| speed.verdict().name()).into(),
        Outcome::Regressed => "REGRESSED".into(),
        Outcome::Missing => "MISSING".into(),
        Outcome::Broke => row.new.map_or(MISSING, |new| new.status.name()).to_uppercase(),
        Outcome::NoEvidence => "no evidence".into(),
        Outcome::UnlikeLoad => "unlike load".into(),
        Outcome::Baseline => "baseline".into(),
        Outcome::FailedBefore => format!("was {}", row.old.status.name()),
    }
}
