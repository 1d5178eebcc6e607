//! Words the bugs that are known in the crates of a sweep.

use std::collections::BTreeSet;

use croupier_core::text::listed;

use super::choice::is_faulty;
use crate::report::{Cell, Report};

/// The sentence that goes with advice to use calls that have a known fault.
pub fn warning<'a>(report: &Report, advised: impl IntoIterator<Item = &'a Cell>) -> Option<String> {
    let faulty: BTreeSet<_> =
        advised.into_iter().filter(|cell| is_faulty(report, cell)).map(|cell| &cell.strategy).collect();
    let has = if faulty.len() > 1 { "each have" } else { "has" };
    (!faulty.is_empty()).then(|| {
        format!("But {} {has} a known fault in those very calls: see \"Known faults\".", listed(faulty, 3))
    })
}

/// Tells every fault of an advised crate, since its user may make any of its calls. Of the other strategies that
/// were played, it tells the faults in the calls that they made.
pub fn sentences<'a>(
    report: &Report,
    advised: impl Iterator<Item = &'a str>,
    played: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let advised = advised.filter(|_| report.complete).map(|name| (name, true));
    let mut sentences = Vec::new();
    for (name, is_advised) in advised.chain(played.map(|name| (name, false))) {
        let faults = report.strategies.get(name).into_iter().flat_map(|about| about.known_faults());
        for fault in faults.filter(|fault| is_advised || fault.affects(name)) {
            let sentence = format!(
                "{} {}, in its {} calls: {}.",
                fault.package,
                fault.version,
                fault.calls.name(),
                fault.effect
            );
            if !sentences.contains(&sentence) {
                sentences.push(sentence);
            }
        }
    }
    sentences
}
