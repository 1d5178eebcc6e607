//! An audit's result is written as text for people, and as JSON for tools.

use croupier_core::{
    adapter::{Abilities, Shape},
    spec::{duration::rounded, number::grouped},
    text::{counted, listed, paragraph, printable},
};
use serde_json::{Value, json};

use crate::{
    AuditError, AuditReport, Finding, Invocation,
    finding::{Fault, Note},
    scenario::Threading,
    search::{AuditResult, FoundFault, Origin, SearchOptions},
    stepping::{Coverage, Progress, Replay, Verdict},
    story::{self, Story},
};

/// How to tell the reader to see a fault again.
struct Again {
    invocation: Invocation,
    same_search: String,
}

/// The report of a replay tells only the verdict and the fault.
pub fn report(
    result: &AuditResult,
    options: &SearchOptions,
    invocation: Invocation,
    is_a_replay: bool,
) -> AuditReport {
    let again = &Again { invocation, same_search: invocation.same_search(&result.queue, options) };
    let name = |value: Value| value.as_str().unwrap_or_default().to_owned();
    let fault = |found: &FoundFault| Finding {
        kind: name(json!(found.fault.kind)),
        story: finding_text(result, found, again),
        schedule: replay_of(result, found),
    };
    let note =
        |note: &Note| Finding { kind: name(json!(note)), story: note.description().into(), schedule: None };
    let Progress { verdict, why, .. } = &result.progress;
    let untested = why.as_ref().filter(|_| options.must_be_lock_free && *verdict == Verdict::Untested);
    AuditReport {
        text: if is_a_replay { faults_text(result, again) } else { text(result, again) },
        faults: result.findings.iter().map(fault).collect(),
        notes: result.notes.shown.iter().map(note).collect(),
        progress: name(json!(verdict)),
        untested: untested.map(|why| {
            let why = invocation.reword(why);
            AuditError::Setup(format!(
                "whether {} is lock-free could not be tested, because {why}",
                result.queue
            ))
        }),
        json: json(result, again),
    }
}

fn text(result: &AuditResult, again: &Again) -> String {
    let mut out = faults_text(result, again);
    out += &paragraph("  progress: ", &again.invocation.reword(&progress_text(&result.progress)));
    for note in &result.notes.shown {
        out += &paragraph(
            "  note:     ",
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
    let others = [(result.experiments, "experiment"), (result.long_runs, "long run")];
    let others = listed(
        others.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)),
        2,
    );
    if !others.is_empty() {
        tried += &format!(" It also made {others}.");
    }
    if result.cut_short > 0 {
        tried += &format!(
            " It cut {} short for lack of time; a longer --for would try more.",
            counted(result.cut_short, "slow test")
        );
    }
    out += &paragraph("  tried:    ", &again.invocation.reword(&tried));
    out += &paragraph("  stepped:  ", &coverage_text(&result.stepped));
    for (line, note) in also_ok(result).enumerate() {
        out += &format!("  {:10}{}\n", if line == 0 { "also ok:" } else { "" }, note.absence());
    }
    out
}

fn also_ok(result: &AuditResult) -> impl Iterator<Item = Note> {
    result.notes.absent().filter(|_| result.passed())
}

/// The verdict and each fault's story.
fn faults_text(result: &AuditResult, again: &Again) -> String {
    let verdict =
        if result.passed() { "no fault found".into() } else { counted(result.findings.len(), "fault") };
    let stories = result.findings.iter().map(|finding| finding_text(result, finding, again));
    format!("{}: {verdict}\n{}", printable(&result.queue), stories.collect::<String>())
}

fn progress_text(Progress { verdict, why, evidence, stops, calls }: &Progress) -> String {
    let evidence = evidence.as_deref().unwrap_or_default();
    let mut text = match verdict {
        Verdict::Unhindered => format!(
            "unhindered. A thread was stopped inside a call {} times, and never held another's try_ call up. That is evidence that it is lock-free, and no proof.",
            grouped(*stops)
        ),
        Verdict::Fails => format!("fails, so it is not lock-free: {evidence}."),
        Verdict::Blocks => format!("blocks, so it is not lock-free: {evidence}."),
        Verdict::Untested => {
            format!("untested, because {}.", why.as_deref().unwrap_or("it was not asked for"))
        }
    };
    for cost in calls {
        text += &format!(
            " {} takes {}, of which {} atomic.",
            cost.call,
            counted(cost.instructions, "instruction"),
            match cost.atomic_updates {
                0 => "none is".into(),
                1 => "1 is".into(),
                count => format!("{count} are"),
            }
        );
    }
    text
}

fn coverage_text(coverage: &Coverage) -> String {
    let mut sentences = Vec::new();
    if coverage.schedules > 0 {
        sentences.push(format!(
            "{} schedules of {}, with one thread running at a time.",
            grouped(coverage.schedules),
            counted(coverage.scenarios, "small test")
        ));
    }
    for (preemptions, &count) in coverage.complete.iter().enumerate().filter(|&(_, &count)| count > 0) {
        sentences.push(format!(
            "For {count} of those, that was every schedule with up to {}.",
            counted(preemptions, "preemption")
        ));
    }
    match &coverage.obstacle {
        Some(obstacle) if sentences.is_empty() => format!("nothing, because {obstacle}."),
        Some(obstacle) => format!("{} It stopped early, because {obstacle}.", sentences.join(" ")),
        None if sentences.is_empty() => "nothing, for lack of time.".into(),
        None => sentences.join(" "),
    }
}

fn finding_text(result: &AuditResult, finding: &FoundFault, again: &Again) -> String {
    let fault = &finding.fault;
    let found_after = rounded(finding.found_after.as_nanos() as f64);
    let mut out = format!("  FAULT: {} (found after {found_after})\n", fault.kind.description());
    let told = match &finding.origin {
        Origin::Experiment(job, calls) => Some((story::shape_text(job.shape()), calls.clone())),
        _ => story_of(result, finding).map(|story| (story.setting(), story.call_lines())),
    };
    if let Some((mut setting, lines)) = told {
        if let Some(flavour) = flavour_of(finding).filter(|_| result.flavours.len() > 1) {
            setting += &format!(", in flavour {}", flavour + 1);
        }
        out += &paragraph("    shape:    ", &setting);
        out.extend(lines.iter().map(|line| format!("    {}\n", printable(line))));
    }
    out += &paragraph("    happened: ", &fault.happened);
    out += &paragraph("    expected: ", &expectation(result, fault, again));
    out + &format!("    again:    {}\n", printable(&command(replay_of(result, finding).as_deref(), again)))
}

fn json(result: &AuditResult, again: &Again) -> Value {
    let faults: Vec<_> = result.findings.iter().map(|finding| finding_json(result, finding, again)).collect();
    let notes: Vec<_> =
        result.notes.shown.iter().map(|note| json!({"kind": note, "meaning": note.description()})).collect();
    let Coverage { schedules, scenarios, complete, obstacle, .. } = &result.stepped;
    json!({
        "name": result.queue,
        "passed": result.passed(),
        "progress": result.progress,
        "tried": {
            "kinds_of_call": kinds_of_call(result),
            "shapes": shapes(result),
            "scenarios": result.scenarios,
            "lives": result.iterations,
            "calls": result.calls,
            "long_runs": result.long_runs,
            "experiments": result.experiments,
            "cut_short": result.cut_short,
            "stepped": {"schedules": schedules, "scenarios": scenarios, "complete": complete, "stopped_because": obstacle},
        },
        "faults": faults,
        "notes": notes,
        "also_ok": also_ok(result).map(|note| json!({"not": note, "meaning": note.absence()})).collect::<Vec<_>>(),
    })
}

fn finding_json(result: &AuditResult, finding: &FoundFault, again: &Again) -> Value {
    let FoundFault { fault, origin, found_after } = finding;
    let shape = |Shape { senders, receivers, capacity, .. }, schedule: Threading, earlier: u32| json!({"senders": senders, "receivers": receivers, "capacity": capacity, "schedule": schedule, "earlier": earlier});
    let (shape, threads) = match origin {
        Origin::Scenario(case) => (
            shape(case.scenario.shape(), case.scenario.schedule, case.scenario.earlier),
            json!(story_of(result, finding).map(|story| story.calls_by_client())),
        ),
        Origin::Experiment(job, calls) => {
            (shape(job.shape(), Threading::OneThread, 0), json!([{"name": "thread 1", "calls": calls}]))
        }
        Origin::Elsewhere => (Value::Null, Value::Null),
    };
    let replay = replay_of(result, finding);
    let mut json = json!({
        "kind": fault.kind,
        "title": fault.kind.description(),
        "found_after_ns": found_after.as_nanos() as u64,
        "flavour": flavour_of(finding).map(|flavour| flavour + 1),
        "shape": shape,
        "threads": threads,
        "happened": fault.happened,
        "expected": expectation(result, fault, again),
        "command": command(replay.as_deref(), again),
    });
    if let Some(replay) = replay {
        json["replay"] = replay.into();
        json["interleaving"] = json!(story_of(result, finding).map(|story| story.call_lines()));
    }
    json
}

fn flavour_of(finding: &FoundFault) -> Option<usize> {
    match &finding.origin {
        Origin::Scenario(test_case) => Some(test_case.flavour),
        Origin::Experiment(job, _) => Some(job.flavour),
        Origin::Elsewhere => None,
    }
}

fn story_of<'a>(result: &AuditResult, finding: &'a FoundFault) -> Option<Story<'a>> {
    let test_case = finding.test_case()?;
    let is_queue = result.flavours[test_case.flavour].abilities.is_queue;
    Some(Story { scenario: &test_case.scenario, fault: &finding.fault, is_queue })
}

/// The value for `--replay`, if the fault has a schedule.
fn replay_of(result: &AuditResult, finding: &FoundFault) -> Option<String> {
    let (case, interleaving) = finding.test_case().zip(finding.fault.interleaving.as_ref())?;
    Some(
        Replay::new(&result.queue, case.flavour, result.order, &case.scenario, &interleaving.decisions)
            .to_string(),
    )
}

/// The command that shows a fault again.
fn command(replay: Option<&str>, again: &Again) -> String {
    replay.map_or(again.same_search.clone(), |replay| again.invocation.replay(replay))
}

/// What was expected, with the option that would allow what happened, if one would.
fn expectation(result: &AuditResult, fault: &Fault, again: &Again) -> String {
    let option = again.invocation.allow_reorder(&result.queue);
    let remedy = format!(" If the channel keeps order only for each sender, say so with {option}.");
    fault.expected.clone() + if fault.is_only_across_senders { &remedy } else { "" }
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
