//! The built-in queues, a file each, written on the public traits.

pub mod array;
#[cfg(feature = "crates")]
pub mod async_channel;
pub mod channel;
#[cfg(feature = "crates")]
pub mod crossfire;
pub mod croupier;
#[cfg(feature = "crates")]
pub mod fanring;
pub mod flume;
#[cfg(feature = "crates")]
pub mod kanal;
pub mod locked;
pub mod mutex;
pub mod parking_lot;
pub mod ring;
#[cfg(feature = "crates")]
pub mod rtrb;
pub mod seg;
pub mod standard;
#[cfg(feature = "crates")]
pub mod thingbuf;
#[cfg(feature = "tokio")]
pub mod tokio;
