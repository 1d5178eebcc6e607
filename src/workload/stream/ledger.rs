//! The books of a stream: each item arrives once, and each receiver sees each sender's in order.

/// A count and a scrambled sum, in which no likely loss, double or change cancels another.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Digest {
    pub count: u64,
    sum: u64,
}

impl Digest {
    #[inline(always)]
    pub fn add(&mut self, token: u32) {
        let spread = u64::from(token).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.count += 1;
        self.sum = self.sum.wrapping_add(spread ^ spread >> 29);
    }

    pub fn join(&mut self, other: Digest) {
        (self.count, self.sum) = (self.count + other.count, self.sum.wrapping_add(other.sum));
    }
}

pub fn check_delivery(planned: u64, sent: Digest, received: Digest) -> Result<(), String> {
    if sent.count != planned {
        Err(format!("the channel closed to its senders after {} of {planned} items", sent.count))
    } else if received.count != planned {
        Err(format!("{planned} items were sent and {} received", received.count))
    } else if received != sent {
        Err(format!("{planned} items were sent and as many received, but not the same ones"))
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

    /// Whether the item plainly follows the last from its sender. If not, `resolve` decides.
    #[inline(always)]
    pub fn follows(&mut self, sender: usize, index: u32) -> bool {
        let Some(next) = self.next.get_mut(PADDING + sender) else { return false };
        let ahead = u64::from(index).wrapping_sub(*next) & self.mask;
        let follows = ahead <= self.mask / 2;
        if follows {
            *next += ahead + 1;
        }
        follows
    }

    /// An item can seem to go back because this receiver has missed so many that the index wrapped.
    /// `begun` is how many items the sender has begun to send, or `None` if there is no such sender.
    #[cold]
    pub fn resolve(&mut self, sender: usize, index: u32, begun: Option<u64>) -> Result<(), String> {
        let begun = begun.ok_or_else(|| format!("an item came from sender {sender}, who does not exist"))?;
        let next = &mut self.next[PADDING + sender];
        if begun.saturating_sub(*next) <= self.mask / 2 {
            return Err(format!(
                "item {index} of sender {sender} was doubled, reordered or invented: this receiver already had {next} or more behind it"
            ));
        }
        *next = begun.saturating_sub(begun.wrapping_sub(u64::from(index) + 1) & self.mask);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_cannot_stand_in_for_a_loss() {
        let digest = |tokens: &[u32]| {
            let mut digest = Digest::default();
            tokens.iter().for_each(|&token| digest.add(token));
            digest
        };
        let check = |received: &[u32]| check_delivery(4, digest(&[1, 2, 3, 4]), digest(received));
        assert_eq!(check(&[2, 1, 4, 3]), Ok(()));
        assert!(check(&[1, 2, 3]).unwrap_err().contains("3 received"));
        assert!(check(&[2, 2, 3, 3]).unwrap_err().contains("not the same"));
    }

    #[test]
    fn going_back_is_a_fault_unless_the_index_can_have_wrapped() {
        let mut places = Places::new(2, 8);
        assert!(places.follows(0, 5) && places.follows(1, 0) && places.follows(0, 100));
        assert!(!places.follows(0, 100) && places.resolve(0, 100, Some(110)).is_err());
        assert!(!places.follows(0, 300 % 256) && places.resolve(0, 300 % 256, Some(305)).is_ok());
        assert!(places.follows(0, 301 % 256) && !places.follows(0, 301 % 256));
        assert!(!places.follows(2, 0) && places.resolve(2, 0, None).is_err());
    }
}
