//! The stream's checks: each item arrives once, and each receiver sees each sender's items in order.

use crate::threads::Violation;

/// A count and a hash of a multiset of tokens, in which no likely loss, double or change cancels another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Digest {
    pub count: u64,
    sum: u64,
}

impl Digest {
    /// Adds `count` tokens that rise by `step` from `first`. Each token adds the hash of the next less its
    /// own, so a whole run costs as little as one token.
    #[inline(always)]
    pub fn add(&mut self, first: u32, step: u32, count: u64) {
        let end = first.wrapping_add(step.wrapping_mul(count as u32));
        self.count += count;
        self.sum = self.sum.wrapping_add(hash(end)).wrapping_sub(hash(first));
    }

    pub fn join(&mut self, other: Digest) {
        self.count += other.count;
        self.sum = self.sum.wrapping_add(other.sum);
    }
}

#[inline(always)]
fn hash(token: u32) -> u64 {
    let spread = u64::from(token).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (spread ^ spread >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    // A digest takes differences of hashes, and a last step that only multiplied would leave some of those equal.
    mixed ^ mixed >> 32
}

/// What was received and what was dropped add up to what was offered, each once.
pub fn check_delivery(
    planned: u64,
    offered: Digest,
    received: Digest,
    dropped: Digest,
) -> Result<(), Violation> {
    let (sent, mut accounted) = (planned.saturating_sub(dropped.count), received);
    accounted.join(dropped);
    if offered.count != planned {
        Err(Violation(format!("the channel closed to its senders before they had sent all {planned} items")))
    } else if accounted.count != planned {
        Err(Violation(format!("{sent} items were sent and {} received", received.count)))
    } else if accounted != offered {
        Err(Violation(format!("{sent} items were sent and as many received, but not the same ones")))
    } else if received.count == 0 {
        Err(Violation(format!("the channel refused all {planned} items, though it was empty")))
    } else {
        Ok(())
    }
}

/// One receiver's place in each sender's items. An item shows only the low bits of its index.
pub struct Places {
    /// The lowest index that may come next, after some padding that keeps other threads' writes away.
    next: Vec<u64>,
    mask: u64,
}

const PADDING: usize = 16;

impl Places {
    pub fn new(senders: usize, index_bits: u32) -> Places {
        let mut next = Vec::with_capacity(senders + 2 * PADDING);
        next.resize(senders + PADDING, 0);
        Places { next, mask: (1 << index_bits) - 1 }
    }

    /// Whether `count` items from `index` on plainly follow the last from their sender. If not, `resolve` decides.
    #[inline(always)]
    pub fn follows(&mut self, sender: usize, index: u32, count: u64) -> bool {
        let Some(next) = self.next.get_mut(PADDING + sender) else { return false };
        let ahead = u64::from(index).wrapping_sub(*next) & self.mask;
        let follows = ahead <= self.mask / 2;
        if follows {
            *next += ahead + count;
        }
        follows
    }

    /// Items can seem to go back because this receiver has missed so many that the index wrapped.
    /// `begun` is no less than the items that the sender has sent, or `None` if there is no such sender.
    #[cold]
    pub fn resolve(
        &mut self,
        sender: usize,
        index: u32,
        count: u64,
        begun: Option<u64>,
    ) -> Result<(), Violation> {
        let begun = begun
            .ok_or_else(|| Violation(format!("an item came from sender {sender}, who does not exist")))?;
        let next = &mut self.next[PADDING + sender];
        if begun.saturating_sub(*next) <= self.mask / 2 {
            return Err(Violation(format!(
                "item {index} of sender {sender} was doubled, reordered or invented: this receiver already had {next} or more behind it"
            )));
        }
        *next = begun.saturating_sub(begun.wrapping_sub(u64::from(index) + count) & self.mask);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(tokens: &[u32]) -> Digest {
        let mut digest = Digest::default();
        tokens.iter().for_each(|&token| digest.add(token, 1, 1));
        digest
    }

    #[test]
    fn an_item_is_received_or_dropped_and_never_both() {
        let check = |received: &[u32], dropped: &[u32]| {
            check_delivery(3, digest(&[1, 2, 3]), digest(received), digest(dropped))
        };
        assert_eq!(check(&[1, 3], &[2]), Ok(()));
        assert!(check(&[1, 2], &[2]).unwrap_err().0.contains("not the same"));
        assert!(check(&[1], &[2]).unwrap_err().0.contains("2 items were sent and 1 received"));
        assert!(check(&[], &[1, 2, 3]).unwrap_err().0.contains("refused all"));
    }

    #[test]
    fn a_double_cannot_stand_in_for_a_loss() {
        let check =
            |received: &[u32]| check_delivery(4, digest(&[1, 2, 3, 4]), digest(received), digest(&[]));
        assert_eq!(check(&[2, 1, 4, 3]), Ok(()));
        assert!(check(&[1, 2, 3]).unwrap_err().0.contains("3 received"));
        assert!(check(&[2, 2, 3, 3]).unwrap_err().0.contains("not the same"));
    }

    #[test]
    fn no_two_tokens_weigh_the_same() {
        let weights: std::collections::HashSet<_> = (0..100_000).map(|token| digest(&[token]).sum).collect();
        assert_eq!(weights.len(), 100_000);
    }

    #[test]
    fn a_run_weighs_what_its_tokens_do_even_across_the_wrap() {
        let mut run = Digest::default();
        run.add(u32::MAX - 1, 1, 4);
        assert_eq!(run, digest(&[0, u32::MAX, 1, u32::MAX - 1]));
    }

    #[test]
    fn going_back_is_a_fault_unless_the_index_can_have_wrapped() {
        let mut places = Places::new(2, 8);
        assert!(places.follows(0, 5, 1) && places.follows(1, 0, 1) && places.follows(0, 91, 10));
        assert!(!places.follows(0, 100, 1) && places.resolve(0, 100, 1, Some(110)).is_err());
        assert!(!places.follows(0, 299 % 256, 2) && places.resolve(0, 299 % 256, 2, Some(305)).is_ok());
        assert!(!places.follows(0, 300 % 256, 1));
        assert!(places.follows(0, 301 % 256, 1) && !places.follows(0, 301 % 256, 1));
        assert!(!places.follows(2, 0, 1) && places.resolve(2, 0, 1, None).is_err());
    }
}
