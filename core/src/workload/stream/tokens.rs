//! What the bits of a stream's token mean.

/// A token is an item's index, over the number of its sender, over the mark that says it is timed.
#[derive(Clone, Copy)]
pub struct Tokens {
    sender_bits: u32,
}

impl Tokens {
    pub fn new(senders: usize) -> Tokens {
        Tokens { sender_bits: senders.next_power_of_two().ilog2() }
    }

    /// An item shows only this many low bits of its index.
    pub fn index_bits(self) -> u32 {
        31 - self.sender_bits
    }

    /// The difference between the tokens of one sender's consecutive items.
    #[inline(always)]
    pub fn step(self) -> u32 {
        2 << self.sender_bits
    }

    /// The token of an item that is not timed.
    #[inline(always)]
    pub fn of(self, sender: usize, index: u64) -> u32 {
        (index as u32) << (1 + self.sender_bits) | (sender as u32) << 1
    }

    #[inline(always)]
    pub fn sender(self, token: u32) -> usize {
        (token >> 1 & ((1 << self.sender_bits) - 1)) as usize
    }

    #[inline(always)]
    pub fn index(self, token: u32) -> u32 {
        token >> (1 + self.sender_bits)
    }
}
