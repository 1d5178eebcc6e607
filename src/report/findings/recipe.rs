//! Says how a reader gets a strategy, and how to write it: the crate, the constructor and the calls.

use std::collections::BTreeMap;

use croupier_core::{
    strategy::name::{Callers, WaitKind, queue_of, wait_of},
    workload::Case,
};

use crate::report::{Cell, Description, Package, Report};

/// The line that moves a program from crossbeam-channel to our crate.
const DROP_IN: &str = r#"crossbeam-channel = { package = "croupier-mpmc", path = "CHECKOUT/mpmc" }"#;

/// How to get a strategy, in a few words for a table.
pub fn source(report: &Report, strategy: &str) -> String {
    let Some(about) = report.strategies.get(strategy) else { return String::new() };
    match (&about.recipe, &about.package) {
        _ if about.plugged_in => "your own plug-in".into(),
        (None, Some(_)) => "its wait exists only in this harness".into(),
        (None, None) => "exists only in this harness".into(),
        (_, None) => "the standard library".into(),
        (_, Some(package)) if about.is_our_crate() => format!("{}, by path or git", package.name),
        (_, Some(package)) => cargo_add(package, strategy),
    }
}

/// The command that adds a crate with the features that a strategy needs.
fn cargo_add(package: &Package, strategy: &str) -> String {
    let features = match &*package.name {
        "tokio" => " --features sync",
        "fanring" if Callers::of(strategy) != Callers::Threads => " --features async",
        _ => "",
    };
    format!("cargo add {}{features}", package.name)
}

/// Gives a recipe for each strategy among `advised`, the one that serves most cases first.
pub fn all<'a>(report: &Report, advised: impl Iterator<Item = &'a Cell>) -> Vec<String> {
    let mut served: BTreeMap<&str, Vec<Case>> = BTreeMap::new();
    advised
        .filter(|_| report.complete)
        .for_each(|cell| served.entry(&cell.strategy).or_default().push(cell.case));
    let mut served = Vec::from_iter(served);
    served.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.len()));
    served
        .iter()
        .filter_map(|(name, cases)| Some(recipe(name, report.strategies.get(*name)?, cases)))
        .collect()
}

/// Says how to write a strategy for these cases. What stands in backquotes is a command, Rust or a manifest's line, as CI builds it.
pub fn recipe(name: &str, about: &Description, cases: &[Case]) -> String {
    let Some(recipe) = &about.recipe else {
        let own = format!("{name} is your own plug-in {}", queue_of(name));
        return match WaitKind::of(name) {
            Some(WaitKind::Polled(_)) => format!(
                "{own}, polled under this harness's wait `{}`. Your program needs such a wait: {}.",
                wait_of(name),
                about.wait
            ),
            _ => format!("{own}, on {}.", about.wait),
        };
    };
    let mut text = match &about.package {
        None => format!("{name} comes with the standard library."),
        Some(package) => {
            let later = if package.is_exact { "" } else { " or a later release" };
            let origin = format!("{name} is {} {}{later}", package.name, package.version);
            match about.is_our_crate() {
                true => format!(
                    "{origin}, our own crate, new and on no registry. Get it with `{} --path CHECKOUT/mpmc`, or --git and croupier's URL.",
                    cargo_add(package, name)
                ),
                false => format!("{origin}: `{}`.", cargo_add(package, name)),
            }
        }
    };
    let layouts: Vec<_> = cases.iter().map(|case| case.layouts().remove(0)).collect();
    let senders = layouts.iter().map(|layout| layout.senders.len()).max().unwrap_or(1);
    let receivers = layouts.iter().map(|layout| layout.receivers.len()).max().unwrap_or(1);
    let largest = layouts.iter().filter_map(|layout| layout.capacity).max();
    let has_unbounded = layouts.iter().any(|layout| layout.capacity.is_none());
    let unbounded = recipe.unbounded.as_ref().filter(|_| has_unbounded);
    let forms = [
        largest.map(|_| (&recipe.bounded, &recipe.calls)),
        unbounded.map(|queue| (queue, recipe.unbounded_calls.as_ref().unwrap_or(&recipe.calls))),
    ];
    for (queue, calls) in forms.into_iter().flatten() {
        text += &match &recipe.ends {
            Some(ends) => format!(" Create the queue with `let {ends} = {queue};`. Use {calls}."),
            None => format!(" Create the queue as {queue}. Use {calls}."),
        };
    }
    if let Some(try_send) = recipe.try_send.as_ref().filter(|_| cases.iter().any(Case::drops)) {
        text += &format!(" To drop what does not fit, send with `{try_send}`.");
    }
    if about.is_our_crate() {
        text +=
            &format!(" If you have crossbeam-channel, just change its line in Cargo.toml to `{DROP_IN}`.");
    }
    let many_senders = if receivers > 1 { "mpmc" } else { "mpsc" };
    let capacity = largest.unwrap_or(0);
    let values = [
        ("MP_SHAPE", many_senders),
        ("SHAPE", if senders.max(receivers) > 1 { many_senders } else { "spsc" }),
        ("SENDER_CAPACITY", &capacity.div_ceil(senders).to_string()),
        ("CAPACITY", &capacity.to_string()),
    ];
    values.into_iter().fold(text, |text, (placeholder, value)| text.replace(placeholder, value))
}
