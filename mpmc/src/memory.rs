//! Memory that starts on a cache line. Asking the allocator for such an alignment takes it off its fast path, and costs
//! more than all the rest of making and dropping a channel. So this asks for a little more, and aligns by hand.

use std::{
    alloc::{self, Layout},
    ptr::NonNull,
};

/// The offset of the aligned memory is kept in the byte before it, so this is the most that can be aligned by hand.
const MOST_ALIGNMENT: usize = 128;

/// What is really allocated for `layout`, and whether that is aligned by hand.
#[inline]
fn padded(layout: Layout) -> Option<(Layout, bool)> {
    match layout.align() {
        align @ ..=MOST_ALIGNMENT => {
            Some((Layout::from_size_align(layout.size().checked_add(align)?, 1).ok()?, true))
        }
        _ => Some((layout, false)),
    }
}

/// `None` if there is no such memory. The size must not be zero.
#[inline]
pub fn allocate(layout: Layout) -> Option<NonNull<u8>> {
    assert!(layout.size() > 0);
    let (padded, is_by_hand) = padded(layout)?;
    // SAFETY: its size is not zero.
    let memory = NonNull::new(unsafe { alloc::alloc(padded) })?;
    if !is_by_hand {
        return Some(memory);
    }
    let offset = layout.align() - (memory.as_ptr() as usize & (layout.align() - 1));
    // SAFETY: the offset is from 1 to the alignment, which is the padding.
    unsafe {
        memory.as_ptr().add(offset - 1).write(offset as u8);
        NonNull::new(memory.as_ptr().add(offset))
    }
}

/// # Safety
///
/// `memory` came from `allocate` with this layout, and is not used again.
#[inline]
pub unsafe fn free(memory: *mut u8, layout: Layout) {
    if let Some((padded, is_by_hand)) = padded(layout) {
        // SAFETY: this undoes what `allocate` did.
        unsafe {
            alloc::dealloc(if is_by_hand { memory.sub(memory.sub(1).read().into()) } else { memory }, padded)
        }
    }
}
