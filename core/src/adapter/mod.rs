//! The traits through which a queue plugs in, the items that it carries, and the ways in which it is called.

mod blame;
mod channel;
mod erased;
mod futures;
mod handle;
mod item;
mod layout;
mod order;
mod pulse;
mod queue;
mod tracked;

pub use blame::*;
pub use channel::*;
pub use erased::*;
pub use futures::*;
pub use handle::*;
pub use item::*;
pub use layout::*;
pub use order::*;
pub use pulse::*;
pub use queue::*;
pub use tracked::*;
