//! The items that travel. Each stands for a 32-bit token, from which all its bytes follow, so that
//! a receiver can tell whether it arrived whole.

use std::fmt::Debug;

/// Keeps other crates from adding a type of item.
pub trait Sealed {}

/// What the harness sends: 4 to 256 bytes inline, or something that owns heap memory. Sealed.
pub trait Item: Sealed + Clone + Default + Debug + Send + Sync + Unpin + 'static {}

/// An item that a trial sends.
pub trait Payload: Item {
    /// Writes every byte. Only an item on the heap has a use for `bytes`.
    fn write(token: u32, bytes: usize) -> Self;

    /// The token that it claims to stand for.
    fn token(&self) -> u32;

    /// Reads every byte, and says whether each is as it was written.
    fn is_whole(&self, bytes: usize) -> bool;
}

impl Sealed for u32 {}
impl Item for u32 {}

impl Payload for u32 {
    #[inline(always)]
    fn write(token: u32, _bytes: usize) -> u32 {
        token
    }

    #[inline(always)]
    fn token(&self) -> u32 {
        *self
    }

    #[inline(always)]
    fn is_whole(&self, _bytes: usize) -> bool {
        true
    }
}

/// An item that carries its bytes by value, in this many 32-bit words.
#[derive(Clone, Debug)]
pub struct Inline<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Inline<WORDS> {
    fn default() -> Self {
        Inline([0; WORDS])
    }
}

impl<const WORDS: usize> Sealed for Inline<WORDS> {}
impl<const WORDS: usize> Item for Inline<WORDS> {}

/// Words differ by their place, so that neither a zeroed nor a shifted item passes.
#[inline(always)]
fn word(token: u32, place: usize) -> u32 {
    token ^ (place as u32).wrapping_mul(0x9e37_79b1)
}

impl<const WORDS: usize> Payload for Inline<WORDS> {
    #[inline(always)]
    fn write(token: u32, _bytes: usize) -> Self {
        Inline(std::array::from_fn(|place| word(token, place)))
    }

    #[inline(always)]
    fn token(&self) -> u32 {
        self.0[0]
    }

    #[inline(always)]
    fn is_whole(&self, _bytes: usize) -> bool {
        (0..WORDS).fold(0, |wrong, place| wrong | self.0[place] ^ word(self.token(), place)) == 0
    }
}

/// An item whose bytes its sender allocates and its receiver frees.
#[derive(Clone, Debug, Default)]
pub struct Heap {
    token: u32,
    bytes: Box<[u8]>,
}

impl Sealed for Heap {}
impl Item for Heap {}

/// Never 0, which an allocator could supply without writing it.
#[inline(always)]
fn filling(token: u32) -> u8 {
    (token.wrapping_mul(0x9e37_79b1) >> 24) as u8 | 1
}

impl Payload for Heap {
    #[inline]
    fn write(token: u32, bytes: usize) -> Heap {
        Heap { token, bytes: vec![filling(token); bytes].into() }
    }

    #[inline]
    fn token(&self) -> u32 {
        self.token
    }

    #[inline]
    fn is_whole(&self, bytes: usize) -> bool {
        let filling = filling(self.token);
        let wrong = self.bytes.iter().fold(0, |wrong, byte| wrong | byte ^ filling);
        wrong == 0 && self.bytes.len() == bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_reads_back_only_while_it_is_whole() {
        let mut inline = Inline::<64>::write(7, 0);
        let mut heap = Heap::write(7, 100);
        assert_eq!((inline.token(), heap.token(), size_of_val(&inline)), (7, 7, 256));
        assert!(inline.is_whole(0) && heap.is_whole(100));
        inline.0[63] = Inline::<64>::write(8, 0).0[63];
        heap.bytes[99] = 0;
        assert!(!inline.is_whole(0) && !heap.is_whole(100));
        assert!(!Inline::<4>::default().is_whole(0) && !Heap::default().is_whole(1));
    }
}
