//! A duel's result, in each form that suits it.

use anyhow::{Result, bail};
use maud::html;

use super::{
    Format,
    comparison::change,
    csv::inert,
    figures::{MISSING, amount},
    grid::Grid,
    html::document,
    markdown,
};
use crate::{
    report::{
        Interval,
        duel::{CellPair, Duel, Gate, Outcome},
    },
    spec::duration::rounded,
    text::{counted, listed, paragraph},
};

const HEADINGS: [&str; 11] =
    ["strategy", "old", "new", "speed", "interval", "p99", "interval", "CPU", "interval", "pairs", "verdict"];

pub fn export(duel: &Duel, format: Format) -> Result<String> {
    Ok(match format {
        Format::Table => table(duel),
        Format::Markdown => markdown(duel),
        Format::Html => page(duel),
        Format::Csv => csv(duel)?,
        Format::Hlog | Format::Github => {
            bail!("a duel's report has no such form; use table, markdown, html or csv")
        }
    })
}

pub fn headline(duel: &Duel) -> String {
    let named = |outcome| {
        let bouts = duel.cells.iter().filter(|pair| pair.outcome == outcome);
        listed(bouts.map(|pair| format!("{} at {}", pair.old.strategy, pair.old.case)), 3)
    };
    let broke = Some(named(Outcome::Broke))
        .filter(|names| !names.is_empty())
        .map(|names| format!("{names} stopped being ok"));
    let (time, judged) =
        (rounded(duel.elapsed_ns as f64), duel.cells.iter().filter(|pair| pair.speed.is_some()).count());
    let Some(percent) = duel.tolerance.map(|share| format!("{}%", (share * 1e6).round() / 1e4)) else {
        return broke.map_or(format!("Compared {} in {time}.", counted(judged, "cell")), |broke| {
            format!("Failed: {broke}.")
        });
    };
    let regressed = Some(named(Outcome::Regressed))
        .filter(|names| !names.is_empty())
        .map(|names| format!("{names} slowed by more than {percent}"));
    match (duel.verdict, named(Outcome::Open)) {
        (Gate::Failed, _) => {
            format!("Failed: {}.", broke.into_iter().chain(regressed).collect::<Vec<_>>().join("; "))
        }
        (Gate::Passed, _) => format!(
            "Passed: a slowdown of more than {percent} is ruled out in {}, after {time}.",
            counted(judged, "cell")
        ),
        (Gate::Unsettled, open) if open.is_empty() => {
            "Not settled: no cell is ok in the old build, so there is nothing to judge.".into()
        }
        (Gate::Unsettled, open) => format!(
            "Not settled after {time}: a slowdown of more than {percent} is neither shown nor ruled out for {open}. Give it longer with --for, or judge fewer cells."
        ),
    }
}

fn row(duel: &Duel, pair: &CellPair) -> Vec<String> {
    let verdict = match pair.outcome {
        Outcome::Regressed => "REGRESSED".into(),
        Outcome::Broke => pair.new.status.name().to_uppercase(),
        Outcome::FailedBefore => format!("was {}", pair.old.status.name()),
        Outcome::Passed => "passed".into(),
        Outcome::Open if duel.tolerance.is_some() => "unsettled".into(),
        Outcome::Open => pair.speed.map_or(MISSING, |speed| speed.verdict().name()).into(),
    };
    let speeds = [&pair.old, &pair.new].map(|cell| cell.speed().map_or(MISSING.into(), amount));
    let changes = [pair.speed, pair.tail, pair.cpu].into_iter().flat_map(change);
    std::iter::once(pair.old.strategy.clone())
        .chain(speeds)
        .chain(changes)
        .chain([pair.starts.len().to_string(), verdict])
        .collect()
}

fn notes(duel: &Duel) -> Vec<String> {
    let reasons = duel.cells.iter().flat_map(|pair| [("old", &pair.old), ("new", &pair.new)]).filter_map(
        |(side, cell)| {
            Some(format!(
                "In the {side} build, {} at {}: {}.",
                cell.strategy,
                cell.case,
                cell.reason.as_ref()?
            ))
        },
    );
    let absences = duel.unplayable.iter().map(|known| {
        format!("{} has no cell in {}: {}.", known.strategy, counted(known.cases.len(), "case"), known.why)
    });
    let tails = duel
        .cells
        .iter()
        .map(|pair| pair.old.case.tail_metric().name())
        .collect::<std::collections::BTreeSet<_>>();
    let method = format!(
        "Speeds are {0}s/s, p99 is of {1}, and CPU is per {0}. Each change is the median from old to new over pairs of trials. A column's intervals hold together at 95%, whenever the duel stops. Seed {2}.",
        duel.plan.game.words.a_move,
        listed(tails, 2),
        duel.plan.seed
    );
    let interrupted = (!duel.complete).then(|| "The duel was interrupted.".to_owned());
    let doubts = interrupted.into_iter().chain(reasons).chain(absences).chain(duel.warnings.iter().cloned());
    doubts.chain([method, format!("{}.", duel.hosts[1])]).collect()
}

/// The intervals of tail and CPU go on a second line, to fit a terminal.
fn table(duel: &Duel) -> String {
    let mut grid = Grid::default();
    grid.row([0, 1, 2, 3, 5, 7, 9, 10].map(|column| HEADINGS[column]));
    for bouts in duel.cells.chunk_by(|a, b| a.old.case == b.old.case) {
        grid.note("", &bouts[0].old.case.to_string());
        for pair in bouts {
            let mut row = row(duel, pair);
            row[0].insert_str(0, "  ");
            grid.row([0, 1, 2, 3, 5, 7, 9, 10].map(|column| &row[column]));
            grid.note("    ", &format!("speed {}; p99 {}; CPU {}", row[4], row[6], row[8]));
        }
    }
    let notes: String = notes(duel).iter().map(|note| paragraph("- ", note)).collect();
    format!("{}\n{notes}\n{}", grid.finish(), paragraph("", &headline(duel)))
}

fn markdown(duel: &Duel) -> String {
    let mut out = format!("**{}**\n\n", markdown::escaped(&headline(duel)));
    out += &markdown::line(std::iter::once("case").chain(HEADINGS).map(String::from).collect());
    out += &format!("|---|---|{}---|\n", "--:|".repeat(HEADINGS.len() - 2));
    for pair in &duel.cells {
        out += &markdown::line([vec![pair.old.case.to_string()], row(duel, pair)].concat());
    }
    out + "\n" + &markdown::bullets(notes(duel))
}

fn page(duel: &Duel) -> String {
    let body = html! {
        p { strong { (headline(duel)) } }
        .scroll { table.cells {
            tr { th { "case" } @for heading in HEADINGS { th { (heading) } } }
            @for pair in &duel.cells { tr { td { (pair.old.case) } @for figure in row(duel, pair) { td { (figure) } } } }
        } }
        ul { @for note in notes(duel) { li { (note) } } }
    };
    document("croupier duel", "", body)
}

fn csv(duel: &Duel) -> Result<String> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    let ratios = ["speed", "tail", "cpu"]
        .into_iter()
        .flat_map(|name| ["", "_low", "_high"].map(|end| format!("{name}_ratio{end}")));
    let plain = ["case", "strategy", "outcome", "pairs", "old_moves_per_second", "new_moves_per_second"];
    writer.write_record(plain.map(String::from).into_iter().chain(ratios))?;
    for pair in &duel.cells {
        let ends = |times: Option<Interval>| {
            times.map_or([None; 3], |times| [Some(times.estimate), times.low, times.high])
        };
        let figures = [pair.old.speed(), pair.new.speed()]
            .into_iter()
            .chain([pair.speed, pair.tail, pair.cpu].into_iter().flat_map(ends));
        let outcome = serde_json::to_string(&pair.outcome)?.replace('"', "");
        let plain =
            [pair.old.case.to_string(), inert(&pair.old.strategy), outcome, pair.starts.len().to_string()];
        writer.write_record(
            plain
                .into_iter()
                .chain(figures.map(|figure| figure.map_or(String::new(), |figure| figure.to_string()))),
        )?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
