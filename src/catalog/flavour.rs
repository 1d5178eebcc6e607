//! One type of queue on one kind of call, with its type erased. Every queue comes in through here.

use std::sync::Arc;

#[cfg(feature = "tokio")]
use crate::strategy::lane::Awaited;
#[cfg(feature = "tokio")]
use crate::workload::tasks::TaskLanes;
use crate::{
    spec::Size,
    strategy::{
        Lane, Layout, Payload, Queue, Setup,
        blame::in_queue,
        channel::{Async, Blocking, Channel, Timed},
        erased::ErasedQueue,
        handle::{Ends, Handle, Handles, OfQueue, OpenError, open_channel},
        lane::{Block, Blocked, Monitor, Pairing, Polled},
        payload::{Heap, Inline},
        tracked::Tracked,
    },
    workload::Lanes,
};

type Opened = Result<Arc<dyn Lanes>, OpenError>;
type OpenLanes = dyn Fn(Size, &[Layout], Pairing) -> Opened + Send + Sync;
#[cfg(feature = "tokio")]
type OpenTaskLanes = fn(Size, &[Layout], bool) -> Result<Arc<dyn TaskLanes>, OpenError>;
pub type AnyHandle = Box<dyn Handle<Item = u32>>;
/// Opens the queue alone, for tokens.
pub type Probe = Arc<dyn Fn(&Layout) -> Result<Handles<AnyHandle>, OpenError> + Send + Sync>;

#[derive(Clone)]
pub struct Flavour {
    pub open: Arc<OpenLanes>,
    /// Takes the place of `open` for tasks. The flag says whether the queue is held to its capacity.
    #[cfg(feature = "tokio")]
    pub open_for_tasks: Option<OpenTaskLanes>,
    pub probe: Probe,
    /// The calls that it plays on, for the check before timing.
    pub subject: ErasedQueue,
    /// It is a [`Queue`], so it carries only tokens and has no shapes.
    pub is_queue: bool,
    /// It is one of ours, and known to keep to its capacity and never to understate its length.
    pub is_known: bool,
    /// Its place among its queue's flavours, in the order in which they were added.
    pub index: usize,
}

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

/// Evaluates `$then` with `$item` as the type of item that has this size.
macro_rules! with_item {
    ($size:expr, $item:ident => $then:expr) => {
        with_item!($size, $item, $then, Size::TOKEN => u32, Size::Inline(16) => Inline<4>,
            Size::Inline(64) => Inline<16>, Size::Inline(_) => Inline<64>, Size::Heap(_) => Heap)
    };
    ($size:expr, $item:ident, $then:expr, $($pattern:pat => $type:ty),*) => {
        match $size {
            $($pattern => {
                type $item = $type;
                $then
            })*
        }
    };
}

fn each<L: Lane>(layouts: &[Layout], open: impl Fn(&Layout) -> Result<L, OpenError>) -> Opened {
    let mut lanes = Vec::with_capacity(layouts.len());
    for layout in layouts {
        lanes.push(open(layout)?);
    }
    Ok(Arc::new(lanes))
}

fn probe<H: Handle<Item = u32> + 'static>(
    open: impl Fn(&Layout) -> Result<Handles<H>, OpenError> + Send + Sync + 'static,
) -> Probe {
    Arc::new(move |layout| {
        let handles = open(layout)?;
        Ok(Box::new(move |thread| Box::new(handles(thread))))
    })
}

fn polled<C: Channel<T>, T: Payload>(
    layouts: &[Layout],
    pairing: Pairing,
    block: Option<Block<Ends<C, T>>>,
) -> Opened {
    each(layouts, |layout| Ok(Polled::new(open_channel(layout)?, layout, pairing, block)))
}

/// A channel can wait neither for a length nor for the harness's count, so where a lane needs one of
/// those only its receivers block in the channel.
fn blocking<C: Blocking<T>, T: Payload>(layouts: &[Layout], pairing: Pairing) -> Opened {
    if pairing.held || layouts.iter().any(Layout::is_shared) {
        return polled::<C, T>(layouts, pairing, Some(Ends::recv_blocking));
    }
    each(layouts, |layout| Ok(Blocked::<C, T>::new(open_channel(layout)?)))
}

#[cfg(feature = "tokio")]
fn awaited<C: Async<T>, T: Payload>(layouts: &[Layout], held: bool) -> Result<Arc<dyn TaskLanes>, OpenError> {
    let lanes = layouts.iter().map(|layout| Ok(Awaited::<C, T>::new(open_channel(layout)?, layout, held)));
    Ok(Arc::new(lanes.collect::<Result<Vec<_>, OpenError>>()?))
}

impl Flavour {
    pub fn of_queue<H, Q>(open: impl Fn(&Setup) -> H + Send + Sync + 'static) -> Flavour
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue + 'static,
    {
        let open = Arc::new(move |layout: &Layout| -> Result<Handles<OfQueue<Q>>, OpenError> {
            let setup = Setup {
                capacity: layout.capacity.ok_or(OpenError::NoSuchShape)?,
                threads: layout.threads(),
                sides: [layout.senders.len(), layout.receivers.len()],
            };
            let handles = in_queue!(open(&setup));
            Ok(Box::new(move |thread| OfQueue(in_queue!(handles(thread)))))
        });
        let (open_again, open_for_audit) = (open.clone(), open.clone());
        Flavour {
            open: Arc::new(move |_, layouts, pairing| {
                each(layouts, |layout| Ok(Polled::new(open(layout)?, layout, pairing, None)))
            }),
            probe: probe(move |layout| open_again(layout)),
            #[cfg(feature = "tokio")]
            open_for_tasks: None,
            subject: ErasedQueue::of_tokens(move |layout| open_for_audit(layout)),
            is_queue: true,
            is_known: false,
            index: 0,
        }
    }

    pub fn polled<C: EveryChannel>() -> Flavour {
        let open =
            |size, layouts: &[Layout], pairing| with_item!(size, T => polled::<C, T>(layouts, pairing, None));
        Flavour { open: Arc::new(open), ..Flavour::unplayed::<C>() }
    }

    /// With no loops as yet.
    pub fn unplayed<C: EveryChannel>() -> Flavour {
        Flavour {
            open: Arc::new(|_, _, _| Err(OpenError::NoSuchShape)),
            probe: probe(open_channel::<C, u32>),
            #[cfg(feature = "tokio")]
            open_for_tasks: None,
            subject: ErasedQueue::of::<C>(),
            is_queue: false,
            is_known: false,
            index: 0,
        }
    }

    /// `self` is the same channel's polled flavour.
    pub fn blocking<C: EveryBlocking>(&self) -> Flavour {
        Flavour {
            open: Arc::new(
                |size, layouts, pairing| with_item!(size, T => blocking::<C, T>(layouts, pairing)),
            ),
            subject: self.subject.clone().with_blocking::<C>(),
            ..self.clone()
        }
    }

    /// `self` is the same channel's polled flavour.
    pub fn asynchronous<C: EveryAsync>(&self) -> Flavour {
        Flavour {
            #[cfg(feature = "tokio")]
            open_for_tasks: Some(|size, layouts, held| with_item!(size, T => awaited::<C, T>(layouts, held))),
            subject: self.subject.clone().with_futures::<C>(),
            ..self.clone()
        }
    }

    /// `self` is the polled mutex, as which the monitor is checked.
    pub fn monitor(&self) -> Flavour {
        let open = |size, layouts: &[Layout], _| with_item!(size, T => each(layouts, |layout| Ok(Monitor::<T>::new(layout))));
        Flavour { open: Arc::new(open), ..self.clone() }
    }
}
