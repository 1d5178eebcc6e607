//! Tells of the memory that a stream's queues take, where that is large.

use std::collections::BTreeSet;

use croupier_core::{spec::number::in_bytes, text::listed, trial::Memory};

use super::Choice;
use crate::report::Cell;

const LARGE_BYTES: u64 = 1_000_000;

/// The advised strategy's figures, in the case where its peak is highest.
pub fn of_the_advised(choices: &[Choice]) -> Vec<String> {
    let advised = choices.iter().filter_map(|choice| {
        choice.advised().or(choice.cells.first().copied().filter(|_| choice.cells.len() == 1))
    });
    let largest =
        advised.filter_map(|cell| Some((cell.memory?, cell))).max_by_key(|(memory, _)| memory.peak_bytes);
    let sentence = largest.filter(|(memory, _)| memory.peak_bytes >= LARGE_BYTES).map(|(memory, cell)| {
        let [empty, peak, kept] = [memory.empty_bytes, memory.peak_bytes, memory.kept_bytes].map(in_bytes);
        format!(
            "In memory, {} takes {empty} when empty, {peak} at the peak, and {kept} afterwards.",
            cell.strategy
        )
    });
    Vec::from_iter(sentence)
}

pub fn where_large(choices: &[Choice]) -> Vec<String> {
    let cells: Vec<&Cell> = choices.iter().flat_map(|choice| choice.cells.iter().copied()).collect();
    let sentence = |bytes: fn(Memory) -> u64, what: &str| {
        let large = cells
            .iter()
            .filter_map(|cell| Some((bytes(cell.memory?), &cell.strategy)))
            .filter(|&(bytes, _)| bytes >= LARGE_BYTES);
        let most = large.clone().map(|(bytes, _)| bytes).max()?;
        Some(format!(
            "{what}: up to {} with {}.",
            in_bytes(most),
            listed(large.map(|(_, name)| name).collect::<BTreeSet<_>>(), 4)
        ))
    };
    let sentences = [
        sentence(|memory| memory.empty_bytes, "The capacity is allocated before any item is sent"),
        sentence(
            |memory| memory.kept_bytes.saturating_sub(memory.empty_bytes),
            "What was taken at the peak is kept once the queue is drained",
        ),
        sentence(
            |memory| memory.peak_bytes - memory.kept_bytes,
            "Memory is taken at the peak, and given back",
        ),
    ];
    sentences.into_iter().flatten().collect()
}
