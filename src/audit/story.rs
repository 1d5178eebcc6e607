//! A fault in words that a maintainer can follow.

use super::{
    finding::Fault,
    life::{Event, Outcome},
    scenario::{Call, How, Party, Scenario, Schedule},
};
use crate::text::counted;

/// Of a long list of calls, this many are shown at each end and around each that matters.
const SHOWN: usize = 3;

pub fn setting(scenario: &Scenario) -> String {
    let ends = match scenario.is_shared() {
        true => format!("{} with both ends", counted(scenario.senders, "thread")),
        false => {
            format!("{} and {}", counted(scenario.senders, "sender"), counted(scenario.receivers, "receiver"))
        }
    };
    let room = scenario.capacity.map_or("unbounded".into(), |capacity| format!("capacity {capacity}"));
    let schedule = match scenario.schedule {
        Schedule::OneThread => "taking turns on one thread",
        Schedule::Threads => "each on its own thread",
        Schedule::Preempted => "each on its own thread, beside two that keep waking",
    };
    format!("{ends}, {room}, {schedule}")
}

fn spelled(call: Call, item: &str) -> String {
    let (verb, how) = match call {
        Call::Send(how) => ("send", how),
        Call::Recv(how) => ("recv", how),
        Call::Len => return "len()".into(),
        Call::Watch => return "len(), over and over".into(),
        Call::Nap => return "sleeps".into(),
        Call::Drop => return "drops its end".into(),
    };
    match how {
        How::Try => format!("try_{verb}({item})"),
        How::Retry => format!("try_{verb}({item}), until it succeeds"),
        How::Blocking => format!("{verb}({item})"),
        How::Timed { micros } => {
            format!("{verb}_timeout({item}{}{micros} us)", if item.is_empty() { "" } else { ", " })
        }
        How::Awaited { needless: 0 } => format!("{verb}_async({item}).await"),
        How::Awaited { needless } => {
            format!("{verb}_async({item}), polled up to {} unwoken", counted(needless, "more time"))
        }
        How::Cancelled { .. } => format!("{verb}_async({item}), polled once and dropped"),
    }
}

fn line(event: &Event) -> String {
    let item = event.item.map_or(String::new(), |id| format!("item {id}"));
    let is_send = matches!(event.call, Call::Send(_));
    let result = match (event.outcome, event.call) {
        (Outcome::Open, _) => "has not returned".into(),
        (Outcome::Done, Call::Recv(_)) => item.clone(),
        (Outcome::Done, Call::Len | Call::Watch) => "None".into(),
        (Outcome::Done, _) => "ok".into(),
        (Outcome::Refused, Call::Send(How::Timed { .. }) | Call::Recv(How::Timed { .. })) => {
            "timed out".into()
        }
        (Outcome::Refused, _) => if is_send { "refused" } else { "empty" }.into(),
        (Outcome::Closed, _) => "closed".into(),
        (Outcome::Cancelled, _) => "pending".into(),
        (Outcome::Length(len), _) => len.to_string(),
        (Outcome::Garbled, _) => "garbage".into(),
    };
    let ticks = if event.outcome == Outcome::Open {
        format!("{}-", event.began)
    } else {
        format!("{}-{}", event.began, event.ended)
    };
    format!("[{ticks}] {} -> {result}", spelled(event.call, if is_send { &item } else { "" }))
}

/// What a party was to do, where its results were lost with the process.
fn script(party: &Party) -> Vec<String> {
    let step = |step: &super::scenario::Step| {
        let call = spelled(step.call, if matches!(step.call, Call::Send(_)) { "item" } else { "" });
        match step.times {
            1 => call,
            u16::MAX => call + ", until there is no more",
            times => format!("{call}, {times} times"),
        }
    };
    let laps = (party.laps > 1).then(|| format!("all that {} times", party.laps));
    let leaves = if party.lingers { "drops its end when the others have done" } else { "drops its end" };
    party.steps.iter().map(step).chain(laps).chain([leaves.into()]).collect()
}

/// Each party's name and calls. A call's ticks count the calls that had ended when it began and when it ended.
pub fn parts(scenario: &Scenario, fault: &Fault) -> Vec<(String, Vec<String>)> {
    let calls = |party: usize| {
        let own: Vec<_> = (0..fault.events.len()).filter(|&at| fault.events[at].party == party).collect();
        let landmarks = || {
            own.first()
                .into_iter()
                .chain(own.last())
                .chain(fault.culprits.iter().filter(|at| own.contains(at)))
        };
        let is_shown = |at: usize| landmarks().any(|landmark| at.abs_diff(*landmark) < SHOWN);
        let stretches = own.chunk_by(|&a, &b| is_shown(a) == is_shown(b));
        let lines = stretches.flat_map(|stretch| match is_shown(stretch[0]) || stretch.len() == 1 {
            true => stretch
                .iter()
                .map(|at| line(&fault.events[*at]) + if fault.culprits.contains(at) { "  <--" } else { "" })
                .collect(),
            false => vec![format!("... {} more calls", stretch.len())],
        });
        if fault.events.is_empty() { script(&scenario.parties[party]) } else { lines.collect() }
    };
    (0..scenario.parties.len()).map(|party| (scenario.name_of(party), calls(party))).collect()
}

/// All of it as one paragraph.
pub fn brief(scenario: &Scenario, fault: &Fault) -> String {
    let parts: Vec<_> = parts(scenario, fault)
        .into_iter()
        .map(|(name, calls)| format!("{name}: {}", calls.join("; ")))
        .collect();
    format!(
        "{}. {} Expected: {} With {}. {}",
        fault.kind.title(),
        fault.happened,
        fault.expected,
        setting(scenario),
        parts.join(". ")
    )
}
