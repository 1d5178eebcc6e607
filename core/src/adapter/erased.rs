//! The audit reaches every call of a queue through function pointers, so that its code is compiled once
//! for all queues.

use std::{
    any::Any,
    collections::VecDeque,
    pin::Pin,
    sync::{
        Arc,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Order,
    blame::in_queue,
    channel::{Async, Batch, Blocking, Channel, Timed},
    handle::{Ends, Handle, Handles, OpenError, handed_out, open_channel, open_ends},
    item::Inline,
    layout::Layout,
    pulse::beat,
    tracked::Tracked,
};

/// One thread's ends of a queue, of a type that only the queue's own calls know.
pub type End = dyn Any;
/// A clone of an end, which may be handed to another thread.
pub type ClonedEnd = Box<dyn Any + Send>;
/// The future of one of a channel's async calls.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;
/// The number says how many items go through a channel before it is handed out. A `Queue` ignores it, since only a
/// thread of the layout may have a handle.
type Open = dyn Fn(&Layout, u32) -> Result<ErasedHandles, OpenError> + Send + Sync;
type ErasedHandles = Handles<Box<End>>;

/// One flavour of a queue, with all its calls and none of its types.
#[derive(Clone)]
pub struct ErasedQueue {
    pub open: Arc<Open>,
    /// See [`Abilities::is_queue`].
    pub is_queue: bool,
    /// See [`Abilities::order`].
    pub order: Order,
    pub try_send: fn(&mut End, Tracked) -> Result<(), Tracked>,
    pub try_recv: fn(&mut End) -> Result<Tracked, TryRecvError>,
    pub len: fn(&mut End) -> Option<usize>,
    pub refuses_when_full: fn(&mut End) -> bool,
    /// Clones a sender or a receiver, whichever it is given, if the adapter can.
    pub clone: fn(&mut End) -> Option<ClonedEnd>,
    pub blocking: Option<BlockingCalls>,
    pub timed: Option<TimedCalls>,
    pub futures: Option<AsyncCalls>,
    pub batches: Option<BatchCalls>,
    pub large_items: Option<LargeItemCalls>,
}

/// An item of 64 bytes, which a race can tear.
pub type LargeItem = Inline<16>;

/// The calls of [`Channel`] again, on large items.
#[derive(Clone, Copy)]
pub struct LargeItemCalls {
    pub open: fn(&Layout) -> Result<ErasedHandles, OpenError>,
    pub send: fn(&mut End, LargeItem) -> Result<(), LargeItem>,
    pub recv: fn(&mut End) -> Option<LargeItem>,
}

/// The calls of [`Blocking`].
#[derive(Clone, Copy)]
pub struct BlockingCalls {
    pub send: fn(&mut End, Tracked) -> bool,
    pub recv: fn(&mut End) -> Option<Tracked>,
}

/// The calls of [`Timed`].
#[derive(Clone, Copy)]
pub struct TimedCalls {
    pub send: fn(&mut End, Tracked, Duration) -> bool,
    pub recv: fn(&mut End, Duration) -> Result<Tracked, RecvTimeoutError>,
}

/// The calls of [`Async`].
#[derive(Clone, Copy)]
pub struct AsyncCalls {
    pub send: fn(&mut End, Tracked) -> Pending<bool>,
    pub recv: fn(&mut End) -> Pending<Option<Tracked>>,
}

/// The calls of [`Batch`].
#[derive(Clone, Copy)]
pub struct BatchCalls {
    pub send: fn(&mut End, &mut VecDeque<Tracked>) -> usize,
    pub recv: fn(&mut End, &mut Vec<Tracked>, usize) -> usize,
}

/// Which kinds of call a queue has, beyond those that never wait.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Abilities {
    /// It is a [`Queue`](super::Queue) and not a channel. So it carries bare tokens, never closes, and is
    /// not offered more than its capacity.
    pub is_queue: bool,
    /// The order that its adapter promises. No more is asked of it.
    pub order: Order,
    pub blocking: bool,
    pub timed: bool,
    pub futures: bool,
    pub batches: bool,
}

impl Abilities {
    /// Whether it has any call that waits.
    pub fn waits(self) -> bool {
        self.blocking || self.timed || self.futures
    }
}

fn downcast<E: 'static>(end: &mut End) -> &mut E {
    end.downcast_mut().expect("an end meets only the calls of its own queue")
}

fn ends<C: Channel<Tracked>>(end: &mut End) -> &mut Ends<C, Tracked> {
    downcast(end)
}

fn erased<E: 'static>(handles: Handles<E>) -> Handles<Box<End>> {
    Box::new(move |thread| Box::new(handles(thread)))
}

/// Opens a channel that `earlier` items have gone through. If one does not get through, it opens a new one.
fn open_used<C: Channel<Tracked>>(
    layout: &Layout,
    earlier: u32,
) -> Result<Handles<Ends<C, Tracked>>, OpenError> {
    /// A refusal may be false.
    const TRIES: usize = 64;
    let (mut senders, mut receivers) = open_ends::<C, Tracked>(layout)?;
    let mut is_sound = true;
    if let Some((tx, rx)) = senders.last_mut().zip(receivers.last_mut()).filter(|_| earlier > 0) {
        // Finding the channel empty is what makes some give their room back.
        is_sound = in_queue!((0..earlier).all(|_| {
            (0..TRIES).any(|_| beat() && C::try_send(tx, Tracked::bare(0)).is_ok())
                && (0..TRIES).any(|_| beat() && C::try_recv(rx).is_ok())
                && beat()
                && C::try_recv(rx).is_err()
        }));
    }
    if is_sound || !beat() {
        Ok(handed_out(layout, senders, receivers))
    } else {
        in_queue!(open_channel(layout))
    }
}

impl ErasedQueue {
    pub fn of_tokens<H: Handle<Item = u32> + 'static>(
        open: impl Fn(&Layout) -> Result<Handles<H>, OpenError> + Send + Sync + 'static,
    ) -> ErasedQueue {
        ErasedQueue {
            open: Arc::new(move |layout, _| open(layout).map(erased)),
            is_queue: true,
            order: Order::Total,
            try_send: |end, item| downcast::<H>(end).try_send(item.token()).map_err(Tracked::bare),
            try_recv: |end| downcast::<H>(end).try_recv().map(Tracked::bare).ok_or(TryRecvError::Empty),
            len: |end| downcast::<H>(end).len(),
            refuses_when_full: |end| downcast::<H>(end).refuses_when_full(),
            clone: |_| None,
            blocking: None,
            timed: None,
            futures: None,
            batches: None,
            large_items: None,
        }
    }

    pub fn of<C: Channel<Tracked>>() -> ErasedQueue {
        ErasedQueue {
            open: Arc::new(|layout, earlier| open_used::<C>(layout, earlier).map(erased)),
            is_queue: false,
            order: Order::Total,
            try_send: |end, item| C::try_send(ends::<C>(end).tx(), item),
            try_recv: |end| C::try_recv(ends::<C>(end).rx()),
            len: |end| C::len(ends::<C>(end).rx()),
            refuses_when_full: |_| true,
            clone: |end| {
                let Ends { tx, rx } = ends::<C>(end);
                let (tx, rx) =
                    (tx.as_ref().and_then(C::clone_sender), rx.as_ref().and_then(C::clone_receiver));
                (tx.is_some() || rx.is_some()).then(|| Box::new(Ends::<C, Tracked> { tx, rx }) as ClonedEnd)
            },
            blocking: None,
            timed: None,
            futures: None,
            batches: None,
            large_items: None,
        }
    }

    pub fn with_large_items<C: Channel<LargeItem>>(self) -> ErasedQueue {
        let calls = LargeItemCalls {
            open: |layout| open_channel::<C, LargeItem>(layout).map(erased),
            send: |end, item| downcast::<Ends<C, LargeItem>>(end).try_send(item),
            recv: |end| downcast::<Ends<C, LargeItem>>(end).try_recv(),
        };
        ErasedQueue { large_items: Some(calls), ..self }
    }

    pub fn with_blocking<C: Blocking<Tracked>>(self) -> ErasedQueue {
        let calls = BlockingCalls {
            send: |end, item| C::send(ends::<C>(end).tx(), item),
            recv: |end| C::recv(ends::<C>(end).rx()),
        };
        ErasedQueue { blocking: Some(calls), ..self }
    }

    pub fn with_timed<C: Timed<Tracked>>(self) -> ErasedQueue {
        let calls = TimedCalls {
            send: |end, item, limit| C::send_timeout(ends::<C>(end).tx(), item, limit),
            recv: |end, limit| C::recv_timeout(ends::<C>(end).rx(), limit),
        };
        ErasedQueue { timed: Some(calls), ..self }
    }

    pub fn with_futures<C: Async<Tracked>>(self) -> ErasedQueue {
        let calls = AsyncCalls {
            send: |end, item| Box::pin(C::send_async(ends::<C>(end).tx(), item)),
            recv: |end| Box::pin(C::recv_async(ends::<C>(end).rx())),
        };
        ErasedQueue { futures: Some(calls), ..self }
    }

    pub fn with_batches<C: Batch<Tracked>>(self) -> ErasedQueue {
        let calls = BatchCalls {
            send: |end, items| C::try_send_many(ends::<C>(end).tx(), items),
            recv: |end, into, most| C::try_recv_many(ends::<C>(end).rx(), into, most),
        };
        ErasedQueue { batches: Some(calls), ..self }
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            is_queue: self.is_queue,
            order: self.order,
            blocking: self.blocking.is_some(),
            timed: self.timed.is_some(),
            futures: self.futures.is_some(),
            batches: self.batches.is_some(),
        }
    }
}
