//! The built-in queues, a file each, written on the public traits.

/// Writes `clone_sender` or `clone_receiver`, for those ends that `open` gives out by cloning.
macro_rules! cloned {
    (mpmc_ends) => {
        cloned!(mpsc_ends);

        fn clone_receiver(rx: &Self::Receiver) -> Option<Self::Receiver> {
            Some(rx.clone())
        }
    };
    (mpsc_ends) => {
        #[inline]
        fn clone_sender(tx: &Self::Sender) -> Option<Self::Sender> {
            Some(tx.clone())
        }
    };
    (spsc_ends) => {};
}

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
