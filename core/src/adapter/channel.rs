//! The traits through which a channel plugs in. Their functions take the ends as arguments, so an
//! adapter needs no wrapper types.

use std::{
    collections::VecDeque,
    sync::mpsc::{RecvTimeoutError, TryRecvError},
    time::{Duration, Instant},
};

use super::Item;

/// What a channel is opened for.
///
/// ```
/// # use croupier_core::adapter::Shape;
/// let shape = Shape::new(8, 1, Some(1024));
/// assert!(shape.receivers == 1 && shape.capacity.is_some());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shape {
    /// How many sending ends are wanted.
    pub senders: usize,
    /// How many receiving ends are wanted.
    pub receivers: usize,
    /// The items that it must have room for. `None` is unbounded, and 0 a rendezvous.
    pub capacity: Option<usize>,
}

impl Shape {
    /// For testing an adapter by hand.
    pub fn new(senders: usize, receivers: usize, capacity: Option<usize>) -> Shape {
        Shape { senders, receivers, capacity }
    }
}

/// A channel's calls that never wait. They give the strategies `NAME/spin` to `NAME/adaptive`.
///
/// A call may falsely report the channel full or empty, and is then retried.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a channel of every kind of item",
    note = "write `impl<T: Item> Channel<T> for {Self}`, with no further bound on `T`"
)]
pub trait Channel<T: Item>: 'static {
    /// One thread's sending end.
    type Sender: Send + 'static;
    /// One thread's receiving end.
    type Receiver: Send + 'static;

    /// One end for each thread, with room for at least `capacity`. `None` if it has no such shape.
    ///
    /// `--game oneshot` times this call. With `#[inline(always)]` it does not also time the two lists.
    #[allow(clippy::type_complexity)]
    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)>;

    /// Adds `item` at the back.
    ///
    /// # Errors
    ///
    /// Hands the item back if the channel is full or closed.
    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T>;

    /// Removes the front item.
    ///
    /// # Errors
    ///
    /// A queue that never closes says `Empty` for ever.
    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError>;

    /// Exact while no call is running, and never more than was ever sent. It may be stale otherwise.
    fn len(_rx: &Self::Receiver) -> Option<usize> {
        None
    }

    /// Another sending end of the same channel, if it can have one. `--ends cloned` needs it, and the audit uses it.
    fn clone_sender(_tx: &Self::Sender) -> Option<Self::Sender> {
        None
    }

    /// Likewise another receiving end, which only the audit uses.
    fn clone_receiver(_rx: &Self::Receiver) -> Option<Self::Receiver> {
        None
    }
}

/// A channel's own blocking calls. They give the strategy `NAME/recv`.
///
/// Mark both `#[inline(always)]`, as the built-in ones are. A call that a program would not make can tip the balance
/// between the two ends, and so change a flood's speed threefold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no blocking calls",
    note = "write `impl<T: Item> Blocking<T> for {Self}`, or leave out `.blocking()`"
)]
pub trait Blocking<T: Item>: Channel<T> {
    /// `false` means that every receiving end has been dropped.
    fn send(tx: &mut Self::Sender, item: T) -> bool;

    /// `None` means that every sending end has been dropped.
    fn recv(rx: &mut Self::Receiver) -> Option<T>;
}

/// A channel's calls that wait for a limited time. They are audited, and never timed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no timed calls",
    note = "write `impl<T: Item> Timed<T> for {Self}`, or leave out `.timed()`"
)]
pub trait Timed<T: Item>: Channel<T> {
    /// `false` if the time ran out or the channel is closed.
    ///
    /// The default is for a channel that has only a timed receive. It tries again after each short sleep.
    fn send_timeout(tx: &mut Self::Sender, mut item: T, limit: Duration) -> bool {
        const LONGEST_SLEEP: Duration = Duration::from_millis(1);
        let began = Instant::now();
        loop {
            let Err(refused) = Self::try_send(tx, item) else { return true };
            let Some(time_left) = limit.checked_sub(began.elapsed()) else { return false };
            item = refused;
            std::thread::sleep(time_left.min(LONGEST_SLEEP));
        }
    }

    /// Removes the front item, waiting at most `limit` for one.
    ///
    /// # Errors
    ///
    /// As the standard channel's `recv_timeout`.
    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError>;
}

/// A channel's own futures. With the `tokio` feature they give the strategy `NAME/async`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no async calls",
    note = "write `impl<T: Item> Async<T> for {Self}`, or leave out `.asynchronous()`"
)]
pub trait Async<T: Item>: Channel<T> {
    /// `false` means that every receiving end has been dropped.
    fn send_async(tx: &mut Self::Sender, item: T) -> impl Future<Output = bool> + Send;

    /// `None` means that every sending end has been dropped.
    fn recv_async(rx: &mut Self::Receiver) -> impl Future<Output = Option<T>> + Send;
}

/// A channel's own calls for many items at once, which a stream uses under `--batch`. Neither waits.
///
/// Each has a default that loops over the single call, so an adapter may give only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no batch calls",
    note = "write `impl<T: Item> Batch<T> for {Self}`, or leave out `.batched()`"
)]
pub trait Batch<T: Item>: Channel<T> {
    /// Moves as many as fit from the front of `items`, and says how many.
    fn try_send_many(tx: &mut Self::Sender, items: &mut VecDeque<T>) -> usize {
        let offered = items.len();
        while let Some(item) = items.pop_front() {
            if let Err(refused) = Self::try_send(tx, item) {
                items.push_front(refused);
                break;
            }
        }
        offered - items.len()
    }

    /// Appends up to `most` items to `into`, and says how many.
    fn try_recv_many(rx: &mut Self::Receiver, into: &mut Vec<T>, most: usize) -> usize {
        let before = into.len();
        into.extend(std::iter::from_fn(|| Self::try_recv(rx).ok()).take(most));
        into.len() - before
    }
}

/// The compiler can do without the list of a lone end, which `oneshot` would otherwise pay for.
#[inline(always)]
fn clones<E: Clone>(end: E, count: usize) -> Vec<E> {
    if count == 1 { vec![end] } else { vec![end; count] }
}

/// The result of [`Channel::open`], for a channel whose senders and receivers can both be cloned.
#[inline(always)]
pub fn mpmc_ends<S: Clone, R: Clone>(shape: &Shape, (tx, rx): (S, R)) -> Option<(Vec<S>, Vec<R>)> {
    Some((clones(tx, shape.senders), clones(rx, shape.receivers)))
}

/// The same for a channel with one receiver. `None` for a shape with more.
#[inline(always)]
pub fn mpsc_ends<S: Clone, R>(shape: &Shape, (tx, rx): (S, R)) -> Option<(Vec<S>, Vec<R>)> {
    (shape.receivers == 1).then(|| (clones(tx, shape.senders), vec![rx]))
}

/// The same for a channel with one sender and one receiver.
#[inline(always)]
pub fn spsc_ends<S, R>(shape: &Shape, (tx, rx): (S, R)) -> Option<(Vec<S>, Vec<R>)> {
    (shape.senders == 1 && shape.receivers == 1).then(|| (vec![tx], vec![rx]))
}

/// The standard error for a failed `try_recv` of a channel that has errors of its own.
#[inline(always)]
pub fn try_recv_error(is_closed: bool) -> TryRecvError {
    if is_closed { TryRecvError::Disconnected } else { TryRecvError::Empty }
}

/// The same for a failed `recv_timeout`.
pub fn recv_timeout_error(is_closed: bool) -> RecvTimeoutError {
    if is_closed { RecvTimeoutError::Disconnected } else { RecvTimeoutError::Timeout }
}
