//! `Select`, for operations that are listed at run time.

use std::{
    marker::PhantomData,
    mem::ManuallyDrop,
    ptr::NonNull,
    time::{Duration, Instant},
};

use super::{
    operand::{Operand, Permit},
    protocol::{self, Case, Cue, Entry, Order, Unbook},
};
use crate::{
    debug::opaque_debug,
    error::{ReadyTimeoutError, RecvError, SelectTimeoutError, SendError, TryReadyError, TrySelectError},
    flavour::Pledge,
    receiver::Receiver,
    sender::Sender,
    unwind::despite_a_panic,
    wait::Limit,
};

/// A list of channel operations, of which it takes one that is ready. One whose channel is closed is ready, and fails.
///
/// The `select` calls begin the operation, and the caller must complete it. If a waker panics meanwhile, the program aborts. The `ready` calls only name one, so another
/// thread may get there first.
///
/// ```
/// use croupier_mpmc::{Select, unbounded};
///
/// let (senders, receivers): (Vec<_>, Vec<_>) = (0..5).map(|_| unbounded()).unzip();
/// senders[3].send("hello").unwrap();
///
/// let mut select = Select::new();
/// for receiver in &receivers {
///     select.recv(receiver);
/// }
/// let operation = select.select();
/// assert_eq!(operation.index(), 3);
/// assert_eq!(operation.recv(&receivers[3]), Ok("hello"));
/// ```
#[derive(Clone)]
pub struct Select<'a> {
    cases: Vec<Entry<'a, Begun>>,
    next_index: usize,
    order: Order,
}

// SAFETY: a channel's own state may be used from any thread. An item that is not `Send` may pass through a `Select`, but
// none is made, dropped or handed out except by one who has the end itself, and so is on that end's thread.
unsafe impl Send for Select<'_> {}
// SAFETY: as above.
unsafe impl Sync for Select<'_> {}

impl<'a> Select<'a> {
    /// An empty list. Of the operations that are ready, each is as likely to be taken as any other.
    pub fn new() -> Select<'a> {
        Select { cases: Vec::new(), next_index: 0, order: Order::Random }
    }

    /// An empty list. Of the operations that are ready, it takes the one with the lowest index.
    pub fn new_biased() -> Self {
        Select { order: Order::Listed, ..Select::new() }
    }

    /// Adds a send, and gives its index.
    pub fn send<T>(&mut self, sender: &'a Sender<T>) -> usize {
        self.add(sender)
    }

    /// Adds a receive, and gives its index.
    pub fn recv<T>(&mut self, receiver: &'a Receiver<T>) -> usize {
        self.add(receiver)
    }

    #[inline]
    fn add(&mut self, case: &'a dyn Case<Begun>) -> usize {
        self.cases.push((self.next_index, case));
        self.next_index += 1;
        self.next_index - 1
    }

    /// Removes an operation. The others keep their indices, and this one is not given out again.
    ///
    /// # Panics
    ///
    /// If the list has no operation with this index.
    #[track_caller]
    pub fn remove(&mut self, index: usize) {
        let Some(place) = self.cases.iter().position(|&(listed, _)| listed == index) else {
            panic!("this `Select` has no operation with the index {index}");
        };
        self.cases.remove(place);
    }

    /// Begins an operation if one is ready now.
    ///
    /// # Errors
    ///
    /// Fails if each would have to wait.
    pub fn try_select(&mut self) -> Result<SelectedOperation<'a>, TrySelectError> {
        self.select_within(|| Limit::Now).ok_or(TrySelectError)
    }

    /// Blocks until an operation is ready, and begins it.
    ///
    /// # Panics
    ///
    /// If the list is empty.
    #[track_caller]
    pub fn select(&mut self) -> SelectedOperation<'a> {
        self.assert_not_empty();
        self.select_within(|| Limit::Forever).expect("it has no limit")
    }

    /// As [`select`](Select::select), for at most `limit`. The list may be empty.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out.
    pub fn select_timeout(&mut self, limit: Duration) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        self.select_within(|| Limit::after(limit)).ok_or(SelectTimeoutError)
    }

    /// As [`select`](Select::select), until `deadline`. The list may be empty.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out.
    pub fn select_deadline(
        &mut self,
        deadline: Instant,
    ) -> Result<SelectedOperation<'a>, SelectTimeoutError> {
        self.select_within(|| Limit::Until(deadline)).ok_or(SelectTimeoutError)
    }

    /// The index of an operation that is ready now.
    ///
    /// # Errors
    ///
    /// Fails if each would have to wait.
    pub fn try_ready(&mut self) -> Result<usize, TryReadyError> {
        protocol::ready(&mut self.cases, self.order, Limit::Now).ok_or(TryReadyError)
    }

    /// Blocks until an operation is ready, and gives its index.
    ///
    /// # Panics
    ///
    /// If the list is empty.
    #[track_caller]
    pub fn ready(&mut self) -> usize {
        self.assert_not_empty();
        protocol::ready(&mut self.cases, self.order, Limit::Forever).expect("it has no limit")
    }

    /// As [`ready`](Select::ready), for at most `limit`. The list may be empty.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out.
    pub fn ready_timeout(&mut self, limit: Duration) -> Result<usize, ReadyTimeoutError> {
        protocol::ready(&mut self.cases, self.order, Limit::after(limit)).ok_or(ReadyTimeoutError)
    }

    /// As [`ready`](Select::ready), until `deadline`. The list may be empty.
    ///
    /// # Errors
    ///
    /// Fails if the time runs out.
    pub fn ready_deadline(&mut self, deadline: Instant) -> Result<usize, ReadyTimeoutError> {
        protocol::ready(&mut self.cases, self.order, Limit::Until(deadline)).ok_or(ReadyTimeoutError)
    }

    #[track_caller]
    fn assert_not_empty(&self) {
        assert!(!self.cases.is_empty(), "a `Select` with no operations would wait for ever");
    }

    fn select_within(&mut self, limit: impl FnOnce() -> Limit) -> Option<SelectedOperation<'a>> {
        let (index, begun) = protocol::select(&mut self.cases, self.order, limit)?;
        Some(SelectedOperation { index, begun, ends: PhantomData })
    }
}

impl Default for Select<'_> {
    fn default() -> Self {
        Select::new()
    }
}

/// A boxed `Operand::Begun`, with its type erased.
struct Begun {
    boxed: NonNull<()>,
    /// The address of its end.
    end: *const (),
    /// Given for a send, which then gives up what it holds. A received item is leaked, since this may be the wrong thread for it.
    abandon: Option<unsafe fn(NonNull<()>)>,
}

impl Begun {
    fn new<E: Erased>(end: &E, begun: E::Begun) -> Begun {
        /// # Safety
        ///
        /// It is a `Box<B>`, which is not used again.
        unsafe fn abandon<B>(boxed: NonNull<()>) {
            // SAFETY: the caller promises that.
            drop(unsafe { Box::from_raw(boxed.cast::<B>().as_ptr()) });
        }
        let boxed = NonNull::from(Box::leak(Box::new(begun))).cast();
        Begun { boxed, end: (end as *const E).cast(), abandon: E::IS_SENDER.then_some(abandon::<E::Begun>) }
    }
}

impl Drop for Begun {
    fn drop(&mut self) {
        if let Some(abandon) = self.abandon {
            // SAFETY: `new` made the two together. The end is still borrowed, so its items' type is still valid.
            unsafe { abandon(self.boxed) }
        }
    }
}

trait Erased: Operand {
    const IS_SENDER: bool;
}

impl<T> Erased for Sender<T> {
    const IS_SENDER: bool = true;
}

impl<T> Erased for Receiver<T> {
    const IS_SENDER: bool = false;
}

impl<E: Erased> Case<Begun> for E {
    fn cue(&self) -> Cue<'_> {
        Operand::cue(self)
    }

    fn begin(&self) -> Option<Begun> {
        let mut begun = None;
        // A waker that panics while an item is in hand would drop that item, perhaps on the wrong thread.
        despite_a_panic(|| begun = Operand::begin(self), || std::process::abort());
        begun.map(|begun| Begun::new(self, begun))
    }

    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, Begun>> {
        let unbook = Operand::book(self, pledge)?;
        Some(Box::new(|is_chosen| unbook(is_chosen).map(|begun| Begun::new(self, begun))))
    }
}

/// An operation that has begun. Complete it at once, since a send holds its place in the channel meanwhile, and
/// receivers wait for it.
///
/// # Panics
///
/// If it is dropped. A send is then called off, and a receive loses its item.
#[must_use = "a selected operation must be completed"]
pub struct SelectedOperation<'a> {
    index: usize,
    begun: Begun,
    ends: PhantomData<&'a ()>,
}

impl SelectedOperation<'_> {
    /// The index that its `Select` gave it.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Completes a send. It does not wait.
    ///
    /// # Errors
    ///
    /// Hands the item back if every receiver had been dropped.
    ///
    /// # Panics
    ///
    /// If `sender` is not the very one that was listed.
    #[track_caller]
    pub fn send<T>(self, sender: &Sender<T>, item: T) -> Result<(), SendError<T>> {
        Permit::send(self.complete(sender), item)
    }

    /// Completes a receive. It does not wait.
    ///
    /// # Errors
    ///
    /// Fails if the channel was empty and every sender had been dropped.
    ///
    /// # Panics
    ///
    /// If `receiver` is not the very one that was listed.
    #[track_caller]
    pub fn recv<T>(self, receiver: &Receiver<T>) -> Result<T, RecvError> {
        self.complete(receiver)
    }

    #[track_caller]
    fn complete<E: Erased>(self, end: &E) -> E::Begun {
        assert!(
            self.begun.end == (end as *const E).cast(),
            "this is not the end whose operation was selected"
        );
        // SAFETY: the listed end is still borrowed, and no end lies within another. So this is that end, and since ends are
        // invariant, of the same type. The box is taken once, as the operation is not dropped.
        *unsafe { Box::from_raw(ManuallyDrop::new(self).begun.boxed.cast().as_ptr()) }
    }
}

impl Drop for SelectedOperation<'_> {
    fn drop(&mut self) {
        assert!(std::thread::panicking(), "a `SelectedOperation` was dropped before it was completed");
    }
}

opaque_debug!(Select<'_>, SelectedOperation<'_>);
