//! An audit's result, for people and for tools.

use serde_json::{Value, json};

use crate::{
    audit::{
        Note,
        search::{Audit, Finding},
        story,
    },
    spec::{duration::rounded, limits::grouped},
    text::{counted, listed, paragraph, printable},
};

fn calls(audit: &Audit) -> Vec<&'static str> {
    let any = |has: fn(&crate::audit::Flavour) -> bool| audit.flavours.iter().any(has);
    let kinds = [
        ("try", true),
        ("blocking", any(|flavour| flavour.abilities.blocking)),
        ("timed", any(|flavour| flavour.abilities.timed)),
        ("async", any(|flavour| flavour.abilities.futures)),
    ];
    kinds.into_iter().filter_map(|(kind, has)| has.then_some(kind)).collect()
}

fn shapes(audit: &Audit) -> usize {
    audit.flavours.iter().map(|flavour| flavour.shapes().len()).sum()
}

/// `again` is the command that runs the same search.
fn story(audit: &Audit, Finding { fault, scene, found_after }: &Finding, again: &str) -> String {
    let mut out =
        format!("  FAULT: {} (found after {})\n", fault.kind.title(), rounded(found_after.as_nanos() as f64));
    if let Some((flavour, scenario)) = scene {
        let which =
            if audit.flavours.len() > 1 { format!(", in flavour {}", flavour + 1) } else { String::new() };
        out += &paragraph("    shape:    ", &(story::setting(scenario) + &which));
        for (name, calls) in story::parts(scenario, fault) {
            out += &format!("    {name}\n");
            out.extend(calls.iter().map(|call| format!("      {call}\n")));
        }
        if !fault.events.is_empty() {
            out += "    [a-b] is a call that began once a calls had ended, and was the b-th to end.\n";
        }
    }
    out += &paragraph("    happened: ", &fault.happened);
    out += &paragraph("    expected: ", &fault.expected);
    out + &format!("    again:    {}\n", printable(again))
}

pub fn text(audit: &Audit, again: &str) -> String {
    let verdict = if audit.findings.is_empty() {
        "no fault found".into()
    } else {
        counted(audit.findings.len(), "fault")
    };
    let mut out = format!("{}: {verdict}\n", printable(&audit.queue));
    out.extend(audit.findings.iter().map(|finding| story(audit, finding, again)));
    let tried = format!(
        "{} calls in {} lives of {} scenarios, drawn from {}, and {}; {} calls",
        grouped(audit.calls),
        grouped(audit.lives),
        grouped(audit.scenarios),
        counted(shapes(audit), "shape"),
        counted(audit.long_runs, "long run"),
        listed(calls(audit), 4)
    );
    out += &paragraph("  tried: ", &tried);
    let applies = |note: &Note| match note {
        Note::CancelLosesItem => calls(audit).contains(&"async"),
        Note::BurnsCpu => calls(audit).contains(&"blocking"),
        Note::MoreRoom => audit.flavours.iter().any(|flavour| !flavour.abilities.is_queue),
        _ => true,
    };
    for note in Note::ALL.into_iter().filter(applies) {
        match audit.notes.contains(&note) {
            true => out += &format!("  note:      {}\n", note.meaning()),
            false if audit.findings.is_empty() => out += &format!("  not seen:  {}\n", note.meaning()),
            false => {}
        }
    }
    out
}

pub fn json(audit: &Audit, again: &str) -> Value {
    let fault = |Finding { fault, scene, found_after }: &Finding| {
        let threads = scene.as_ref().map(|(_, scenario)| {
            story::parts(scenario, fault)
                .into_iter()
                .map(|(name, calls)| json!({"name": name, "calls": calls}))
                .collect::<Vec<_>>()
        });
        json!({
            "kind": fault.kind,
            "title": fault.kind.title(),
            "found_after_ns": found_after.as_nanos() as u64,
            "flavour": scene.as_ref().map(|(flavour, _)| flavour + 1),
            "shape": scene.as_ref().map(|(_, scenario)| json!({"senders": scenario.senders, "receivers": scenario.receivers, "capacity": scenario.capacity, "schedule": scenario.schedule})),
            "threads": threads,
            "happened": fault.happened,
            "expected": fault.expected,
            "command": again,
        })
    };
    json!({
        "name": audit.queue,
        "passed": audit.findings.is_empty(),
        "tried": {"kinds_of_call": calls(audit), "shapes": shapes(audit), "scenarios": audit.scenarios, "lives": audit.lives, "calls": audit.calls, "long_runs": audit.long_runs},
        "faults": audit.findings.iter().map(fault).collect::<Vec<_>>(),
        "notes": audit.notes.iter().map(|note| json!({"kind": note, "meaning": note.meaning()})).collect::<Vec<_>>(),
    })
}
