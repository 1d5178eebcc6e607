//! Says how a reader gets a strategy, and how to write it: the crate, the constructor and the calls.

use std::collections::BTreeMap;

use crate::{
    catalog::Description,
    report::{Cell, Report},
    strategy::name::{WaitKind, queue_of, wait_of},
    workload::Case,
};

/// How to get a strategy, in a few words for a table.
pub fn source(report: &Report, strategy: &str) -> String {
    let Some(about) = report.strategies.get(strategy) else { return String::new() };
    match (&about.recipe, &about.package) {
        _ if about.plugged_in => "your own plug-in".into(),
        (None, Some(_)) => "its wait exists only in this harness".into(),
        (None, None) => "exists only in this harness".into(),
        (_, None) => "the standard library".into(),
        (_, Some(package)) if about.is_our_crate() => format!("{}, by path or git", package.name),
        (_, Some(package)) => format!("cargo add {}", package.name),
    }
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

fn recipe(name: &str, about: &Description, cases: &[Case]) -> String {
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
    let origin = match &about.package {
        None => "comes with the standard library".into(),
        Some(package) if package.is_exact => format!("is {} {}", package.name, package.version),
        Some(package) => format!("is {} {} or a later release", package.name, package.version),
    };
    let rooms = || cases.iter().map(|case| case.layouts()[0].capacity);
    let largest = rooms().flatten().max().map(|room| recipe.bounded.replace("CAPACITY", &room.to_string()));
    let unbounded = recipe.unbounded.clone().filter(|_| rooms().any(|room| room.is_none()));
    let constructors: Vec<_> = largest.into_iter().chain(unbounded).collect();
    let mut text =
        format!("{name} {origin}. Create the queue as {}. Use {}.", constructors.join(" or "), recipe.calls);
    if about.is_our_crate() {
        text += " It is our own crate, new and on no registry: cargo add croupier-mpmc --path CHECKOUT/mpmc, or --git with croupier's URL.";
    }
    text
}
