//! The calls for tasks. They work on any runtime, or none.

mod receive;
mod send;
#[cfg(feature = "futures")]
mod stream;

#[cfg(feature = "futures")]
pub use self::stream::{RecvStream, SendSink};
pub use self::{
    receive::{RecvFuture, RecvManyFuture},
    send::{ReadyFuture, SendFuture},
};
