//! The errors. They print as crossbeam-channel's do, since programs compare that text, and convert to and from std's.

use std::{error::Error, fmt, sync::mpsc};

/// A send failed because every receiver has been dropped. It hands the item back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SendError<T>(pub T);

/// Why [`Sender::try_send`](crate::Sender::try_send) failed. It hands the item back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrySendError<T> {
    /// There was no room, or on a rendezvous no receiver was waiting.
    Full(T),
    /// Every receiver has been dropped.
    Disconnected(T),
}

/// Why a timed send failed. It hands the item back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SendTimeoutError<T> {
    /// The channel stayed full for the whole time.
    Timeout(T),
    /// Every receiver has been dropped.
    Disconnected(T),
}

/// A receive failed because the channel is empty and every sender has been dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecvError;

/// Why [`Receiver::try_recv`](crate::Receiver::try_recv) failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TryRecvError {
    /// There was no item, or on a rendezvous no sender was waiting.
    Empty,
    /// The channel is empty, and every sender has been dropped.
    Disconnected,
}

/// Why a timed receive failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecvTimeoutError {
    /// No item came in time.
    Timeout,
    /// The channel is empty, and every sender has been dropped.
    Disconnected,
}

/// [`Select::try_select`](crate::Select::try_select) found no operation ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrySelectError;

/// No operation of a [`Select`](crate::Select) could be selected in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectTimeoutError;

/// [`Select::try_ready`](crate::Select::try_ready) found no operation ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TryReadyError;

/// No operation of a [`Select`](crate::Select) became ready in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadyTimeoutError;

/// Gives each error its text, and one that holds an item a `Debug` that leaves the item out.
macro_rules! texts {
    ($($name:ident $(<$item:ident>)? { $($case:pat => $text:expr $(, debug $debug:literal)?;)+ })+) => {$(
        impl $(<$item>)? Error for $name $(<$item>)? {}

        impl $(<$item>)? fmt::Display for $name $(<$item>)? {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(match self { $($case => $text),+ })
            }
        }

        texts!(@debug $name $($($case => $debug,)?)+);
    )+};
    (@debug $name:ident) => {};
    (@debug $name:ident $($case:pat => $debug:literal,)+) => {
        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(match self { $($case => $debug),+ }, f)
            }
        }
    };
}

const NO_RECEIVER: &str = "sending on a disconnected channel";
const NO_SENDER: &str = "receiving on an empty and disconnected channel";

texts! {
    SendError<T> { _ => NO_RECEIVER, debug "SendError(..)"; }
    TrySendError<T> {
        Self::Full(_) => "sending on a full channel", debug "Full(..)";
        Self::Disconnected(_) => NO_RECEIVER, debug "Disconnected(..)";
    }
    SendTimeoutError<T> {
        Self::Timeout(_) => "timed out waiting on send operation", debug "SendTimeoutError(..)";
        Self::Disconnected(_) => NO_RECEIVER, debug "SendTimeoutError(..)";
    }
    RecvError { _ => NO_SENDER; }
    TryRecvError { Self::Empty => "receiving on an empty channel"; Self::Disconnected => NO_SENDER; }
    RecvTimeoutError {
        Self::Timeout => "timed out waiting on receive operation";
        Self::Disconnected => "channel is empty and disconnected";
    }
    TrySelectError { _ => "all operations in select would block"; }
    SelectTimeoutError { _ => "timed out waiting on select"; }
    TryReadyError { _ => "no operation in select is ready"; }
    ReadyTimeoutError { _ => "timed out waiting for an operation in select to be ready"; }
}

impl<T> SendError<T> {
    /// The item that was not sent.
    pub fn into_inner(self) -> T {
        self.0
    }
}

/// The methods of an error that is either `Disconnected` or one `other` thing, and its conversion from the `plain` one.
macro_rules! either {
    ($name:ident $(<$item:ident>)?, $other:ident, $is_other:ident, $plain:ident) => {
        impl $(<$item>)? $name $(<$item>)? {
            #[doc = concat!("Whether it is `", stringify!($other), "`.")]
            pub fn $is_other(&self) -> bool {
                !self.is_disconnected()
            }

            /// Whether it is `Disconnected`.
            pub fn is_disconnected(&self) -> bool {
                matches!(self, Self::Disconnected { .. })
            }

            $(
                /// The item that was not sent.
                pub fn into_inner(self) -> $item {
                    let (Self::$other(item) | Self::Disconnected(item)) = self;
                    item
                }
            )?
        }

        impl $(<$item>)? From<$plain $(<$item>)?> for $name $(<$item>)? {
            fn from(_error: $plain $(<$item>)?) -> Self {
                Self::Disconnected $((SendError::<$item>::into_inner(_error)))?
            }
        }
    };
}

either!(TrySendError<T>, Full, is_full, SendError);
either!(SendTimeoutError<T>, Timeout, is_timeout, SendError);
either!(TryRecvError, Empty, is_empty, RecvError);
either!(RecvTimeoutError, Timeout, is_timeout, RecvError);

/// Converts both ways between an error and std's of the same name. Each of its `forms` is a pattern and a value.
macro_rules! as_in_std {
    ($name:ident $(<$item:ident>)?: $forms:tt) => {
        as_in_std!([$($item)?] $name $(<$item>)?, mpsc::$name $(<$item>)?, [$name] [mpsc::$name] $forms);
        as_in_std!([$($item)?] mpsc::$name $(<$item>)?, $name $(<$item>)?, [mpsc::$name] [$name] $forms);
    };
    ([$($item:ident)?] $from:ty, $to:ty, $from_path:tt $to_path:tt [$($form:tt)+]) => {
        impl $(<$item>)? From<$from> for $to {
            fn from(error: $from) -> Self {
                match error { $(as_in_std!($from_path $form) => as_in_std!($to_path $form)),+ }
            }
        }
    };
    ([$($path:tt)+] {$($form:tt)*}) => { $($path)+ $($form)* };
}

as_in_std!(SendError<T>: [{ (item) }]);
as_in_std!(TrySendError<T>: [{ ::Full(item) } { ::Disconnected(item) }]);
as_in_std!(RecvError: [{}]);
as_in_std!(TryRecvError: [{ ::Empty } { ::Disconnected }]);
as_in_std!(RecvTimeoutError: [{ ::Timeout } { ::Disconnected }]);
