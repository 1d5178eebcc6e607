//! Measures a queue's memory on one thread: empty, as full as its load made it, and drained again.

use serde::{Deserialize, Serialize};

use crate::{
    adapter::{beat, drop_each},
    catalog::{Fit, Room},
    clock::Clock,
    measure::{MoveCounter, heap},
    strategy::lane::{Inbox, NOBODY, Run},
    threads::ThreadError,
    workload::Case,
};

/// A refusal may be false, so only this many in a row mean full or empty.
const TRIES: usize = 8;

/// What one queue and the items in it have allocated, to within a few KiB.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Memory {
    pub empty_bytes: u64,
    /// With `peak_len` items in it. It includes `empty_bytes`.
    pub peak_bytes: u64,
    /// Once those have been received, with its ends alive.
    pub kept_bytes: u64,
    /// The most items that it held in one more trial of the cell, which was not timed.
    pub peak_len: u64,
}

/// The inner error says why it cannot be measured here.
pub fn measure(fit: &Fit, case: &Case, peak_len: u64) -> Result<Result<Memory, String>, ThreadError> {
    let layout = &case.layouts()[0];
    let most = layout
        .capacity
        .map_or(u64::MAX, |room| room as u64 * if fit.room == Room::RoundedUp { 2 } else { 1 });
    let (counter, bytes) = (MoveCounter::default(), case.size().bytes());
    let mut inbox = Inbox::new(bytes, Clock::start(), &counter);
    let mut ends = Vec::with_capacity(layout.threads());
    let before = heap::bytes_in_use();

    let handles = (fit.flavour.probe)(case.size(), layout)?;
    ends.extend((0..layout.threads()).map(&handles));
    drop(handles);
    let empty = heap::bytes_in_use();

    let (senders, receivers) = ends.split_at_mut(layout.senders.len());
    let (mut len, mut refusals) = (0, 0);
    for turn in (0..senders.len()).cycle() {
        if len >= peak_len.min(most) || refusals >= TRIES * senders.len() || !beat() {
            break;
        }
        let is_sent = senders[turn].offer(&mut Run::of_one(0, bytes as u32)).is_none();
        (len, refusals) = if is_sent { (len + 1, 0) } else { (len, refusals + 1) };
    }
    let peak = heap::bytes_in_use();

    for receiver in receivers {
        let mut receive = || {
            inbox.clear();
            receiver.try_recv(&mut inbox, &NOBODY);
            !inbox.tokens().is_empty()
        };
        (0..=len).take_while(|_| beat() && (0..TRIES).any(|_| receive())).for_each(drop);
    }
    let kept = heap::bytes_in_use();

    // The harness boxes each end, which a program would keep where it uses it.
    let ours: usize = ends.iter().map(|end| size_of_val(&**end)).sum();
    drop_each(ends);
    Ok(before.and_then(|before| {
        let [empty_bytes, peak, kept_bytes] =
            [empty?, peak?, kept?].map(|bytes| bytes.saturating_sub(before + ours as u64));
        Ok(Memory {
            empty_bytes,
            peak_bytes: peak.max(empty_bytes).max(kept_bytes),
            kept_bytes,
            peak_len: len,
        })
    }))
}
