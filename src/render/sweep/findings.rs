//! Lays out a sweep's findings for every format: the answer, the ranked table, the grid, and the reasons.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use croupier_core::{
    spec::{duration::rounded, number::factor},
    text::{WIDTH, counted, listed},
    workload::{Axis, Words},
};

use crate::{
    render::{
        blocks::{Block, titled},
        figures::{meaning, or_missing},
        table::{Column, Fields, Table},
    },
    report::{
        Cell, Report, Status,
        findings::{self, Advice, Choice, Findings, Standing},
        regions::{label, swept},
    },
};

/// Beyond these, the ranked table keeps only the baseline, the advised and the failed.
const MOST_RANKED: usize = 10;
const MOST_GRID_ROWS: usize = 40;
const MOST_STORIES: usize = 6;

/// A sweep's findings, in the parts that each format puts in its own order.
#[derive(Default)]
pub struct Passages {
    /// What to use, and whether it matters.
    pub answer: Vec<Block>,
    pub ranking: Vec<Block>,
    /// The choice in each case, the reasons, the recipes and the failures.
    pub details: Vec<Block>,
    /// The rankings are few and short enough to share a screen with the answer.
    pub has_one_ranking: bool,
}

pub fn passages(report: &Report) -> Passages {
    let mut passages = if report.plan.searches() { super::search::findings(report) } else { advice(report) };
    passages.details.extend(failures(report));
    passages
}

fn advice(report: &Report) -> Passages {
    let all = findings::all(report);
    let mut passages = Passages { has_one_ranking: all.len() == 1, ..Passages::default() };
    let Passages { answer, ranking: rankings, details, .. } = &mut passages;
    let mut told_faults = BTreeSet::new();
    for part in &all {
        let callers = all.iter().any(|other| other.callers != part.callers).then(|| part.callers.title());
        let pace = all.iter().any(|other| other.is_paced != part.is_paced).then_some(if part.is_paced {
            "At a fixed rate"
        } else {
            "At full speed"
        });
        let name = match (callers, pace) {
            (Some(callers), Some(pace)) => Some(format!("{callers}, {}", pace.to_lowercase())),
            _ => callers.or(pace).map(String::from),
        };
        let headed = |title: &str| {
            name.as_ref().map_or(title.into(), |name| format!("{name}: {}", title.to_lowercase()))
        };
        answer.extend(name.clone().map(Block::Heading));
        answer.push(Block::Answer(part.answer.join(" ")));
        answer.extend((!part.sequel.is_empty()).then(|| Block::Answer(part.sequel.join(" "))));
        rankings.extend(name.as_ref().map(|_| Block::Heading(headed("The ranking"))));
        rankings.extend(ranking(report, part));
        let grid = if report.complete { grid(&part.choices) } else { Vec::new() };
        details.extend(grid.first().map(|_| Block::Heading(headed("The choice in each case"))));
        details.extend(grid);
        let untold = part.faults.iter().filter(|&fault| told_faults.insert(fault));
        details.extend(titled(&headed("Known faults"), untold.cloned().collect()));
        let title =
            if part.choices.len() > 1 { "Why each loses, in its worst case" } else { "Why each loses" };
        details.extend(titled(&headed(title), part.causes.clone()));
        details.extend(titled(&headed("Memory"), part.memory.clone()));
        details.extend(titled(&headed("Before you choose"), part.remarks.clone()));
    }
    if all.is_empty() {
        answer.push(Block::Answer("No strategy is advised: nothing has been measured yet.".into()));
    }
    details.extend(titled("How to use it", findings::recipes(report, &all)));
    passages
}

fn ranking(report: &Report, part: &Findings) -> [Block; 2] {
    let is_shown = |(place, standing): &(usize, &Standing)| {
        *place < MOST_RANKED
            || standing.advised > 0
            || standing.failure.is_some()
            || standing.strategy == part.baseline
    };
    let shown: Vec<_> =
        part.standings.iter().enumerate().filter(is_shown).map(|(_, standing)| standing).collect();
    let mut table = Table::new(ranked_fields(report, part, shown[0]).columns);
    let cases = part.choices.len();
    for standing in &shown {
        let mut notes = Vec::new();
        if (1..cases).contains(&standing.cases) {
            notes.push(format!("has a result in only {} of the {cases} cases", standing.cases));
        }
        if standing.behind > 0 {
            notes.push(if cases > 1 {
                format!("cannot keep up in {}", counted(standing.behind, "case"))
            } else {
                "cannot keep up".into()
            });
        }
        table.push_with_note(
            ranked_fields(report, part, standing).values,
            (!notes.is_empty()).then(|| notes.join("; ")),
        );
    }
    let mut note = format!("Ratios are to {}, paired trial by trial", part.baseline);
    if cases > 1 {
        note += &format!(". Figures are geometric means over all {cases} cases");
    }
    note += &format!(
        ". Latency is the time {}. In a typical trial, 99% were under the p99.",
        meaning(report, part.choices[0].case.tail_metric())
    );
    if shows_fairness(part) {
        note += &format!(" Fairness is 1 when every {} gets an equal share.", report.plan.game.words.taker);
    }
    if let more @ 1.. = part.standings.len() - shown.len() {
        note += &format!(" The full table has {more} more that rank lower.");
    }
    [Block::Table(table), Block::Note(note)]
}

fn shows_fairness(part: &Findings) -> bool {
    part.choices.iter().any(|choice| choice.case.n > 1)
}

fn ranked_fields(report: &Report, part: &Findings, standing: &Standing) -> Fields {
    let Words { a_move, .. } = report.plan.game.words;
    let ratio = |times: Option<f64>| or_missing(times.map(|times| factor(times) + "x"));
    let mut row = Fields::default();
    row.text("strategy", standing.strategy);
    let advised = match (standing.advised, standing.failure) {
        (_, Some(status)) => status.name().into(),
        (0, _) => String::new(),
        (count, _) if count == part.choices.len() => "yes".into(),
        (count, _) => format!("in {count} of {}", part.choices.len()),
    };
    row.text("advised", &advised);
    if part.is_paced {
        row.number("p99\nlatency", or_missing(standing.tail_ns.map(rounded)));
        row.number("p99\nratio", ratio(standing.tail_ratio));
        row.number("cores\nused", or_missing(standing.cores.map(factor)));
        row.number("CPU\nratio", ratio(standing.cpu_ratio));
    } else {
        row.number("speed\nratio", ratio(standing.speed_ratio));
        row.number("p99\nlatency", or_missing(standing.tail_ns.map(rounded)));
        row.number(&format!("CPU per\n{a_move}"), or_missing(standing.cpu_ns_per_move.map(rounded)));
    }
    if part.choices.iter().any(|choice| choice.case.drops()) {
        row.number("most\nlost", or_missing(standing.lost_share.map(findings::lost)));
    }
    if shows_fairness(part) {
        let heading = if part.choices.len() > 1 { "worst\nfairness" } else { "fair-\nness" };
        row.number(heading, or_missing(standing.fairness.map(|fairness| format!("{fairness:.2}"))));
    }
    if !report.strategies.is_empty() {
        row.text("how to get it", &standing.source);
    }
    row
}

fn square<'a>(choice: &Choice<'a>) -> &'a str {
    match choice.advice {
        Advice::Use(ref pick) if pick.is_a_guess() => "(unsettled)",
        Advice::Use(ref pick) => &pick.cell.strategy,
        Advice::NothingNear(_) => "(no advice)",
        Advice::NoneKeepsUp => "(none keeps up)",
        Advice::TooFewTrials => "(too few trials)",
        Advice::NoRival => "(no rival)",
    }
}

/// What to use in each case, if that differs. One axis runs across if its values fit side by side.
fn grid(choices: &[Choice]) -> Vec<Block> {
    if choices.iter().all(|choice| square(choice) == square(&choices[0])) {
        return Vec::new();
    }
    let cases: Vec<_> = choices.iter().map(|choice| choice.case).collect();
    let mut down = swept(&cases);
    let widest = choices.iter().map(|choice| square(choice).len() + 2).max().unwrap_or(0);
    let fits = |axis: &Axis| {
        down.len() > 1 && axis.stops(&cases).len() * widest + label(&cases[0], &down).len() <= WIDTH
    };
    let across = down.iter().copied().filter(fits).max_by_key(|axis| axis.stops(&cases).len());
    down.retain(|&axis| Some(axis) != across);
    let headings = match across {
        Some(axis) => axis.stops(&cases).iter().map(|stop| label(stop, &[axis])).collect(),
        None => vec![String::new()],
    };
    let mut rows: BTreeMap<_, (String, HashMap<String, &str>)> = BTreeMap::new();
    for choice in choices {
        let place: Vec<_> = down.iter().map(|axis| axis.position(&choice.case)).collect();
        let (_, squares) = rows.entry(place).or_insert_with(|| (label(&choice.case, &down), HashMap::new()));
        squares.insert(label(&choice.case, across.as_slice()), square(choice));
    }
    let mut table = Table::new(
        ["what to use"].into_iter().chain(headings.iter().map(String::as_str)).map(Column::text).collect(),
    );
    for (name, squares) in rows.values().take(MOST_GRID_ROWS) {
        let squares =
            headings.iter().map(|heading| squares.get(heading).copied().unwrap_or_default().to_owned());
        table.push(std::iter::once(name.clone()).chain(squares).collect());
    }
    let mut notes: Vec<_> = [Axis::N, Axis::T]
        .into_iter()
        .filter(|axis| down.contains(axis) || across == Some(*axis))
        .map(|axis| {
            let Words { taker, unit, .. } = cases[0].game.words;
            if axis == Axis::N {
                format!("N is the number of {taker}s.")
            } else {
                format!("T says how many {unit}s one run has.")
            }
        })
        .collect();
    if choices.iter().any(|choice| matches!(choice.advice, Advice::NothingNear(_))) {
        notes.push("Where there is no advice, the leader exists only in this harness, and nothing that you can get has half its speed.".into());
    }
    if rows.len() > MOST_GRID_ROWS {
        notes.push(format!(
            "These are {MOST_GRID_ROWS} of {} rows; `croupier report --where` shows the others.",
            rows.len()
        ));
    }
    std::iter::once(Block::Table(table))
        .chain((!notes.is_empty()).then(|| Block::Note(notes.join(" "))))
        .collect()
}

/// Tells each failure once, however many cells it failed.
fn failures(report: &Report) -> Vec<Block> {
    let mut alike: Vec<Vec<&Cell>> = Vec::new();
    for cell in report.cells.iter().filter(|cell| cell.status != Status::Ok) {
        // A story stands for its strategy's other failures of the same kind, which differ only in seeds and counts.
        let is_alike = |cells: &&mut Vec<&Cell>| {
            cells[0].status == cell.status
                && (cells[0].reason == cell.reason || cells[0].strategy == cell.strategy)
        };
        match alike.iter_mut().find(is_alike) {
            Some(cells) => cells.push(cell),
            None => alike.push(vec![cell]),
        }
    }
    let axes = swept(&report.cases());
    let mut blocks = Vec::new();
    for cells in alike.iter().take(MOST_STORIES) {
        let first = cells[0];
        let names: BTreeSet<_> = cells.iter().map(|cell| &cell.strategy).collect();
        let failed = match first.status {
            Status::FailedAudit => "failed the check for bugs",
            Status::Stalled => "stopped making progress",
            _ => "ran out of time",
        };
        let place = match cells.len() {
            1 if axes.is_empty() => String::new(),
            1 => format!(" at {}", label(&first.case, &axes)),
            count => format!(" in {}", counted(count, "row")),
        };
        blocks.push(Block::Heading(format!("{} {failed}{place}", listed(names, 3))));
        let lines =
            if first.story.is_empty() { Vec::from_iter(first.reason.clone()) } else { first.story.clone() };
        blocks.push(Block::Lines(lines));
    }
    if let more @ 1.. = alike.len().saturating_sub(MOST_STORIES) {
        blocks.push(Block::Note(format!(
            "`croupier report --strategy NAME` shows each of the {more} other failures."
        )));
    }
    blocks
}
