//! Where a queue's type is erased. Every queue, built in or plugged in, comes in through here.

use std::sync::Arc;

use super::every_item::{EveryBatch, EveryBlocking, EveryChannel};
use crate::{
    adapter::{
        Channel, Ends, ErasedQueue, Heap, Inline, Layout, OpenError, OpenQueue, Payload, Queue, open_channel,
    },
    spec::Size,
    strategy::{
        lane::{BatchCaller, Blocked, Buffer, Lane, Polled, PolledHandles, batch_caller, polled_handles},
        wait::Policy,
    },
    workload::shared::{SharedLane, SharedMonitor, SharedPolled},
};

#[cfg(feature = "tokio")]
use crate::strategy::lane::Awaited;
#[cfg(feature = "tokio")]
use crate::workload::script::tasks::TaskLanes;

/// One type of queue on one kind of call. Most queues have one type, but a crate may have
/// a type for each shape.
#[derive(Clone)]
pub struct Flavour {
    pub opener: Opener,
    /// Opens the queue alone, for tokens, to find its shapes and its room.
    pub probe: Probe,
    /// The calls that it plays on, for the check before timing.
    pub erased: ErasedQueue,
    /// Makes one thread's way to the batch calls, if the channel has any.
    pub new_batch_caller: Option<NewBatchCaller>,
    /// Its place among its queue's flavours, in the order in which they were added.
    pub index: usize,
}

/// A flavour for each kind of call that a plug-in has.
#[derive(Default)]
pub struct Flavours {
    pub polled: Option<Flavour>,
    pub blocking: Option<Flavour>,
    pub asynchronous: Option<Flavour>,
    /// Every flavour gets these.
    pub new_batch_caller: Option<NewBatchCaller>,
}

/// Takes the size of an item, and the most items in a batch.
pub type NewBatchCaller = fn(Size, usize) -> Box<dyn BatchCaller>;
pub type Probe = Arc<dyn Fn(&Layout) -> Result<PolledHandles, OpenError> + Send + Sync>;

/// How a flavour's lanes are opened.
#[derive(Clone)]
pub enum Opener {
    Threads {
        one_way: Arc<OpenOneWay>,
        shared: Arc<OpenShared>,
    },
    #[cfg(feature = "tokio")]
    Tasks(OpenTasks),
}

/// The flag says whether the queue is held to its capacity.
#[cfg(feature = "tokio")]
type OpenTasks = fn(Size, &[Layout], bool) -> Result<Arc<dyn TaskLanes>, OpenError>;
type OpenOneWay = dyn Fn(Size, &Layout, &'static Policy) -> Result<Box<dyn Lane>, OpenError> + Send + Sync;
type OpenShared = dyn Fn(&Layout, &'static Policy) -> Result<Box<dyn SharedLane>, OpenError> + Send + Sync;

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

pub fn new_batch_caller<C: EveryBatch>() -> NewBatchCaller {
    |size, most| with_item!(size, T => batch_caller::<C, T>(most))
}

fn open_polled<C: Channel<T>, T: Payload>(layout: &Layout) -> Result<PolledHandles, OpenError> {
    open_channel::<C, T>(layout).map(polled_handles)
}

#[cfg(feature = "tokio")]
fn open_awaited<C: crate::adapter::Async<T>, T: Payload>(
    layouts: &[Layout],
    is_held: bool,
) -> Result<Arc<dyn TaskLanes>, OpenError> {
    let mut lanes = Vec::new();
    for layout in layouts {
        lanes.push(Awaited::<C, T>::new(open_channel(layout)?, layout, is_held));
    }
    Ok(Arc::new(lanes))
}

impl Flavour {
    fn new(opener: Opener, probe: Probe, erased: ErasedQueue) -> Flavour {
        Flavour { opener, probe, erased, new_batch_caller: None, index: 0 }
    }

    /// A [`Queue`] under our waits.
    pub fn of_queue<Q: Queue + 'static>(open: &Arc<OpenQueue<Q>>, erased: ErasedQueue) -> Flavour {
        let [for_probe, for_loads, for_games] = std::array::from_fn(|_| open.clone());
        let opener = Opener::Threads {
            one_way: Arc::new(move |_, layout, policy| {
                Ok(Box::new(Polled::new(polled_handles(for_loads(layout)?), layout, policy)))
            }),
            shared: Arc::new(move |layout, policy| {
                Ok(Box::new(SharedPolled::new(for_games(layout)?, layout, policy, None)))
            }),
        };
        let probe = Arc::new(move |layout: &Layout| for_probe(layout).map(polled_handles));
        Flavour::new(opener, probe, erased)
    }

    /// A channel's calls that never wait, under our waits.
    pub fn polled<C: EveryChannel>(erased: ErasedQueue) -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(|size, layout, policy| {
                let handles = with_item!(size, T => open_polled::<C, T>(layout))?;
                Ok(Box::new(Polled::new(handles, layout, policy)))
            }),
            shared: Arc::new(|layout, policy| {
                Ok(Box::new(SharedPolled::new(open_channel::<C, u32>(layout)?, layout, policy, None)))
            }),
        };
        Flavour::new(opener, Arc::new(open_polled::<C, u32>), erased)
    }

    /// A channel's own blocking calls.
    pub fn blocking<C: EveryBlocking>() -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(
                |size, layout, _| with_item!(size, T => Ok(Box::new(Blocked::<C, T>(open_channel(layout)?)))),
            ),
            shared: Arc::new(|layout, policy| {
                let handles = open_channel::<C, u32>(layout)?;
                Ok(Box::new(SharedPolled::new(handles, layout, policy, Some(Ends::recv_blocking))))
            }),
        };
        Flavour::new(opener, Arc::new(open_polled::<C, u32>), ErasedQueue::of::<C>().with_blocking::<C>())
    }

    /// A channel's own futures.
    #[cfg(feature = "tokio")]
    pub fn asynchronous<C: super::every_item::EveryAsync>() -> Flavour {
        let opener = Opener::Tasks(
            |size, layouts, is_held| with_item!(size, T => open_awaited::<C, T>(layouts, is_held)),
        );
        Flavour::new(opener, Arc::new(open_polled::<C, u32>), ErasedQueue::of::<C>().with_futures::<C>())
    }

    /// The monitor. `self` is the polled mutex, as which it is probed and checked.
    pub fn monitor(&self) -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(
                |size, layout, _| with_item!(size, T => Ok(Box::new(Buffer::<T>::new(layout)))),
            ),
            shared: Arc::new(|layout, _| Ok(Box::new(SharedMonitor::new(layout)))),
        };
        Flavour { opener, ..self.clone() }
    }
}
