//! Every call that a queue has, with its types erased, for the audit.

use std::{
    any::Any,
    pin::Pin,
    sync::{
        Arc,
        mpsc::{RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{
    Layout,
    channel::{Async, Blocking, Channel, Timed},
    handle::{Ends, Handle, Handles, OpenError, open_channel},
    tracked::Tracked,
};

/// One thread's ends.
pub type End = dyn Any;
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;
type Open = dyn Fn(&Layout) -> Result<Handles<Box<End>>, OpenError> + Send + Sync;

#[derive(Clone)]
#[allow(clippy::type_complexity)]
pub struct ErasedQueue {
    pub open: Arc<Open>,
    pub is_queue: bool,
    pub try_send: fn(&mut End, Tracked) -> Result<(), Tracked>,
    pub try_recv: fn(&mut End) -> Result<Tracked, TryRecvError>,
    pub len: fn(&mut End) -> Option<usize>,
    pub blocking: Option<(fn(&mut End, Tracked) -> bool, fn(&mut End) -> Option<Tracked>)>,
    pub timed: Option<(
        fn(&mut End, Tracked, Duration) -> bool,
        fn(&mut End, Duration) -> Result<Tracked, RecvTimeoutError>,
    )>,
    pub futures: Option<(fn(&mut End, Tracked) -> Pending<bool>, fn(&mut End) -> Pending<Option<Tracked>>)>,
}

/// What a subject has, beyond the calls that never wait.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Abilities {
    /// It carries bare tokens, never closes, and must not be offered more than its capacity.
    pub is_queue: bool,
    pub blocking: bool,
    pub timed: bool,
    pub futures: bool,
}

impl Abilities {
    pub fn waits(self) -> bool {
        self.blocking || self.timed || self.futures
    }
}

fn own<E: 'static>(end: &mut End) -> &mut E {
    end.downcast_mut().expect("an end meets only the calls of its own subject")
}

fn ends<C: Channel<Tracked>>(end: &mut End) -> &mut Ends<C, Tracked> {
    own(end)
}

fn erased<E: 'static>(handles: Handles<E>) -> Handles<Box<End>> {
    Box::new(move |thread| Box::new(handles(thread)))
}

impl ErasedQueue {
    pub fn of_tokens<H: Handle<Item = u32> + 'static>(
        open: impl Fn(&Layout) -> Result<Handles<H>, OpenError> + Send + Sync + 'static,
    ) -> ErasedQueue {
        ErasedQueue {
            open: Arc::new(move |layout| open(layout).map(erased)),
            is_queue: true,
            try_send: |end, item| own::<H>(end).try_send(item.token()).map_err(Tracked::bare),
            try_recv: |end| own::<H>(end).try_recv().map(Tracked::bare).ok_or(TryRecvError::Empty),
            len: |end| own::<H>(end).len(),
            blocking: None,
            timed: None,
            futures: None,
        }
    }

    pub fn of<C: Channel<Tracked>>() -> ErasedQueue {
        ErasedQueue {
            open: Arc::new(|layout| open_channel::<C, Tracked>(layout).map(erased)),
            is_queue: false,
            try_send: |end, item| C::try_send(ends::<C>(end).tx(), item),
            try_recv: |end| C::try_recv(ends::<C>(end).rx()),
            len: |end| C::len(ends::<C>(end).rx()),
            blocking: None,
            timed: None,
            futures: None,
        }
    }

    pub fn with_blocking<C: Blocking<Tracked>>(self) -> ErasedQueue {
        ErasedQueue {
            blocking: Some((
                |end, item| C::send(ends::<C>(end).tx(), item),
                |end| C::recv(ends::<C>(end).rx()),
            )),
            ..self
        }
    }

    pub fn with_timed<C: Timed<Tracked>>(self) -> ErasedQueue {
        let send = |end: &mut End, item, limit| C::send_timeout(ends::<C>(end).tx(), item, limit);
        ErasedQueue { timed: Some((send, |end, limit| C::recv_timeout(ends::<C>(end).rx(), limit))), ..self }
    }

    pub fn with_futures<C: Async<Tracked>>(self) -> ErasedQueue {
        ErasedQueue {
            futures: Some((
                |end, item| Box::pin(C::send_async(ends::<C>(end).tx(), item)),
                |end| Box::pin(C::recv_async(ends::<C>(end).rx())),
            )),
            ..self
        }
    }

    pub fn abilities(&self) -> Abilities {
        Abilities {
            is_queue: self.is_queue,
            blocking: self.blocking.is_some(),
            timed: self.timed.is_some(),
            futures: self.futures.is_some(),
        }
    }
}
