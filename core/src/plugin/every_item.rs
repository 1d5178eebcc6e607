//! Bounds that ask for a public trait on every type of item.

use crate::adapter::{Async, Batch, Blocking, Channel, Heap, Inline, Timed, Tracked};

/// Declares a hidden trait that stands for a public one on every type of item.
macro_rules! for_every_item {
    ($every:ident: $one:ident) => {
        #[doc(hidden)]
        pub trait $every:
            $one<u32> + $one<Inline<4>> + $one<Inline<16>> + $one<Inline<64>> + $one<Heap> + $one<Tracked>
        {
        }
        impl<
            C: $one<u32> + $one<Inline<4>> + $one<Inline<16>> + $one<Inline<64>> + $one<Heap> + $one<Tracked>,
        > $every for C
        {
        }
    };
}

for_every_item!(EveryChannel: Channel);
for_every_item!(EveryBlocking: Blocking);
for_every_item!(EveryTimed: Timed);
for_every_item!(EveryAsync: Async);
for_every_item!(EveryBatch: Batch);
