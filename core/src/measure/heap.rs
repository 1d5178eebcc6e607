//! Tells how much memory this thread's allocations take, whatever the allocator.
//!
//! The system knows only what the allocator has asked it for, which includes all that has been freed since. So that
//! free part is first used up, with blocks of our own, until the allocator has to ask for more.

use std::hint::black_box;

use crate::{adapter::beat, os};

/// With an allocator's header, a block takes this much.
const BLOCK_BYTES: u64 = 512;
/// An allocator that has more to spare than this has reserved it ahead, and its growth says nothing.
const MOST_SPARE_BYTES: u64 = 768 << 20;

struct Block {
    earlier: Option<Box<Block>>,
    _filling: [u64; BLOCK_BYTES as usize / 8 - 2],
}

/// Only the difference between two readings means anything, and only while no other thread allocates.
pub fn bytes_in_use() -> Result<u64, String> {
    let mapped = || os::own_data_bytes().ok_or("this system does not tell a process's memory, as Linux does");
    let at_first = mapped()?;
    let (mut last, mut spare) = (None, 0);
    let in_use = loop {
        // The steps grow, so the error stays within a small share of what was spare.
        let blocks = 1 + spare / BLOCK_BYTES / 512;
        for _ in 0..blocks {
            last = black_box(Some(Box::new(Block { earlier: last, _filling: [0; _] })));
        }
        if mapped()? > at_first {
            break Ok(at_first.saturating_sub(spare));
        } else if spare > MOST_SPARE_BYTES || !beat() {
            break Err("the allocator holds too much in reserve".into());
        }
        spare += blocks * BLOCK_BYTES;
    };
    while let Some(block) = last {
        last = block.earlier;
    }
    in_use
}
