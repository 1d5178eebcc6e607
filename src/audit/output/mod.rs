//! An audit's result is written as text for people, and as JSON for tools.

mod story;

use serde_json::{Value, json};
pub(super) use story::Story;

use super::{
    finding::{Fault, Note},
    search::{AuditResult, Finding},
};
use crate::{
    spec::{duration::rounded, limits::grouped},
    strategy::erased::Abilities,
    text::{counted, listed, paragraph, printable},
};

/// The result as text. `again` is the command that runs the same search.
pub fn text(result: &AuditResult, again: &str) -> String {
    let verdict =
        if result.passed() { "no fault found".into() } else { counted(result.findings.len(), "fault") };
    let mut out = format!("{}: {verdict}\n", printable(&result.queue));
    for finding in &result.findings {
        out += &finding_text(result, finding, again);
    }
    for note in &result.notes {
        out += &paragraph(
            "  note:    ",
            &format!("{}. That is allowed, but may surprise a caller.", note.description()),
        );
    }
    let mut tried = format!(
        "{} {} calls, in {} runs of {} generated tests. The tests drew on {} of senders, receivers and capacity.",
        grouped(result.calls),
        listed(kinds_of_call(result), 5),
        grouped(result.iterations),
        grouped(result.scenarios),
        counted(shapes(result), "combination"),
    );
    if result.long_runs > 0 {
        tried += &format!(" It also played {} at full speed.", counted(result.long_runs, "long benchmark"));
    }
    out += &paragraph("  tried:   ", &tried);
    let could_show = |note: &&Note| result.flavours.iter().any(|flavour| note.applies_to(flavour.abilities));
    let absent =
        Note::ALL.iter().filter(could_show).filter(|note| result.passed() && !result.notes.contains(note));
    for (line, note) in absent.enumerate() {
        out += &format!("  {:9}{}\n", if line == 0 { "also ok:" } else { "" }, note.absence());
    }
    out
}

fn finding_text(result: &AuditResult, finding: &Finding, again: &str) -> String {
    let fault = &finding.fault;
    let found_after = rounded(finding.found_after.as_nanos() as f64);
    let mut out = format!("  FAULT: {} (found after {found_after})\n", fault.kind.description());
    if let Some(story) = story_of(result, finding) {
        let mut setting = story.setting();
        if let Some(test_case) = finding.test_case.as_ref().filter(|_| result.flavours.len() > 1) {
            setting += &format!(", in flavour {}", test_case.flavour + 1);
        }
        out += &paragraph("    shape:    ", &setting);
        out.extend(story.call_lines().iter().map(|line| format!("    {line}\n")));
    }
    out += &paragraph("    happened: ", &fault.happened);
    out += &paragraph("    expected: ", &expectation(fault));
    out + &format!("    again:    {}\n", printable(again))
}

/// The result as JSON. `again` is the command that runs the same search.
pub fn json(result: &AuditResult, again: &str) -> Value {
    let faults: Vec<_> = result.findings.iter().map(|finding| finding_json(result, finding, again)).collect();
    let notes: Vec<_> =
        result.notes.iter().map(|note| json!({"kind": note, "meaning": note.description()})).collect();
    json!({
        "name": result.queue,
        "passed": result.passed(),
        "tried": {
            "kinds_of_call": kinds_of_call(result),
            "shapes": shapes(result),
            "scenarios": result.scenarios,
            "lives": result.iterations,
            "calls": result.calls,
            "long_runs": result.long_runs,
        },
        "faults": faults,
        "notes": notes,
    })
}

fn finding_json(result: &AuditResult, finding: &Finding, again: &str) -> Value {
    let Finding { fault, test_case, found_after } = finding;
    let shape = test_case.as_ref().map(|test_case| {
        json!({
            "senders": test_case.scenario.senders,
            "receivers": test_case.scenario.receivers,
            "capacity": test_case.scenario.capacity,
            "schedule": test_case.scenario.schedule,
        })
    });
    json!({
        "kind": fault.kind,
        "title": fault.kind.description(),
        "found_after_ns": found_after.as_nanos() as u64,
        "flavour": test_case.as_ref().map(|test_case| test_case.flavour + 1),
        "shape": shape,
        "threads": story_of(result, finding).map(|story| story.calls_by_client()),
        "happened": fault.happened,
        "expected": expectation(fault),
        "command": again,
    })
}

fn story_of<'a>(result: &AuditResult, finding: &'a Finding) -> Option<Story<'a>> {
    let test_case = finding.test_case.as_ref()?;
    let is_queue = result.flavours[test_case.flavour].abilities.is_queue;
    Some(Story { scenario: &test_case.scenario, fault: &finding.fault, is_queue })
}

/// What was expected, with the flag that would allow what happened, if one would.
fn expectation(fault: &Fault) -> String {
    let remedy = " If the channel keeps order only for each sender, say so with --allow-reorder.";
    fault.expected.clone() + if fault.is_only_across_senders { remedy } else { "" }
}

fn kinds_of_call(result: &AuditResult) -> Vec<&'static str> {
    let any = |has: fn(Abilities) -> bool| result.flavours.iter().any(|flavour| has(flavour.abilities));
    let kinds = [
        ("try", true),
        ("blocking", any(|abilities| abilities.blocking)),
        ("timed", any(|abilities| abilities.timed)),
        ("async", any(|abilities| abilities.futures)),
        ("batch", any(|abilities| abilities.batches)),
    ];
    kinds.into_iter().filter_map(|(kind, has)| has.then_some(kind)).collect()
}

fn shapes(result: &AuditResult) -> usize {
    result.flavours.iter().map(|flavour| flavour.shapes().len()).sum()
}
