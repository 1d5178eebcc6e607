//! The other names by which people know the built-in queues, and the search for a mistyped one.

use anyhow::{Result, bail};

use crate::{strategy::name::queue_of, text::listed};

/// Each spelling, with the queues that it may mean. Case and punctuation do not count.
const SPELLINGS: [(&str, &[&str]); 28] = [
    ("crossbeam-channel", &["channel"]),
    (CROSSBEAM_QUEUE, &["array", "seg"]),
    ("ArrayQueue", &["array"]),
    ("crossbeam::ArrayQueue", &["array"]),
    ("crossbeam_queue::ArrayQueue", &["array"]),
    ("SegQueue", &["seg"]),
    ("crossbeam::SegQueue", &["seg"]),
    ("crossbeam_queue::SegQueue", &["seg"]),
    ("crossbeam", &["array", "seg", "channel"]),
    ("croupier-mpmc", &["croupier"]),
    ("parking_lot::Mutex", &["parking-lot"]),
    ("std::sync::Mutex", &["mutex"]),
    ("std::Mutex", &["mutex"]),
    ("std::sync::mpsc", &["std"]),
    ("std::sync::mpsc::sync_channel", &["std"]),
    ("std::sync::mpsc::channel", &["std"]),
    ("std::mpsc", &["std"]),
    ("sync_channel", &["std"]),
    (MPSC, &["std", "tokio"]),
    ("tokio::sync::mpsc", &["tokio"]),
    ("tokio::sync::mpsc::channel", &["tokio"]),
    ("tokio::mpsc", &["tokio"]),
    ("thingbuf::mpsc", &["thingbuf"]),
    ("fanring::mpsc", &["fanring"]),
    ("fanring::mpmc", &["fanring"]),
    ("crossfire::mpmc", &["crossfire"]),
    ("rtrb::RingBuffer", &["rtrb"]),
    ("smol::channel", &["async-channel"]),
];

/// One crate with two queues, so it means both. Any other spelling of several queues needs a choice.
const CROSSBEAM_QUEUE: &str = "crossbeam-queue";
/// Never the answer to a typing mistake: `mpmc` is one letter away, and is something else.
const MPSC: &str = "mpsc";

fn letters(name: &str) -> String {
    name.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect()
}

/// Each of `queues` under its own name, and then the other spellings.
fn spellings<'a>(queues: &[&'a str]) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
    let own = queues.iter().map(|&queue| (queue, vec![queue]));
    own.chain(SPELLINGS.into_iter().map(|(spelling, meant)| (spelling, meant.to_vec())))
}

/// The queues that `queue` may mean, which need not be among `queues`. An exact name comes before any other.
pub(super) fn queues_meant<'a>(queue: &str, queues: &[&'a str]) -> Vec<&'a str> {
    let exact = spellings(queues).find(|(spelling, _)| *spelling == queue);
    let found = exact.or_else(|| spellings(queues).find(|(spelling, _)| letters(spelling) == letters(queue)));
    found.map(|(_, meant)| meant).unwrap_or_default()
}

/// Writes a strategy or a pattern with its queue named as in `strategies`, once for each queue that it means.
/// One that means none of them comes back as it was typed.
pub fn respell(typed: &str, strategies: &[&str]) -> Result<Vec<String>> {
    let (queue, wait) = typed.split_at(queue_of(typed).len());
    let queues: Vec<_> = strategies.iter().map(|name| queue_of(name)).collect();
    let meant = queues_meant(queue, &queues).into_iter().filter(|meant| queues.contains(meant));
    let names: Vec<_> = meant.map(|meant| format!("{meant}{wait}")).collect();
    if names.is_empty() || queue == "all" {
        return Ok(vec![typed.into()]);
    } else if names.len() == 1 || letters(queue) == letters(CROSSBEAM_QUEUE) {
        return Ok(names);
    }
    match names.iter().filter(|name| strategies.contains(&name.as_str())).collect::<Vec<_>>()[..] {
        [only] => Ok(vec![only.clone()]),
        _ => bail!(
            "`{queue}` has several queues: {}; name one",
            listed(names.iter().map(|name| format!("`{}`", queue_of(name))), usize::MAX)
        ),
    }
}

/// The spelling of which `queue` is a slip of the keys, or a path below it. Anything further off may well be
/// another crate.
pub(super) fn nearest<'a>(queue: &str, queues: &[&'a str]) -> Option<&'a str> {
    let parents = queue.rmatch_indices("::").map(|(end, _)| &queue[..end]);
    std::iter::once(queue).chain(parents).map(letters).find_map(|typed| {
        let most_slips = if typed.len() < 10 { 1 } else { 2 };
        let slips = |spelling: &str| strsim::damerau_levenshtein(&typed, &letters(spelling));
        let begins_alike = |spelling: &str| letters(spelling).chars().next() == typed.chars().next();
        let candidates = spellings(queues).map(|(spelling, _)| spelling);
        candidates
            .filter(|&spelling| spelling != MPSC && begins_alike(spelling) && slips(spelling) <= most_slips)
            .min_by_key(|spelling| slips(spelling))
    })
}
