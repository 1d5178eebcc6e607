//! Where a queue's type is erased. Every queue, built in or plugged in, comes in through here.

use std::{any::Any, sync::Arc};

use super::every_item::{EveryBatch, EveryBlocking, EveryChannel};
use crate::{
    adapter::{
        Blocking, Ends, ErasedQueue, Handles, Heap, Inline, Layout, OpenError, OpenQueue, Payload, Queue,
        open_channel,
    },
    spec::Size,
    strategy::{
        lane::{
            BatchCaller, Blocked, Buffer, Lane, Oneshots, Polled, PolledHandles, batch_caller, oneshot,
            polled_handles,
        },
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
    /// Opens the queue alone, to find its shapes, its room and its memory.
    pub probe: Probe,
    /// The calls that it plays on, for the check before timing.
    pub erased: ErasedQueue,
    /// Makes one thread's way to the batch calls, if the channel has any.
    pub new_batch_caller: Option<NewBatchCaller>,
    /// `None` for a queue of tokens, for futures, and for the monitor.
    pub oneshots: Option<Oneshots>,
    /// Makes a lane of blocking calls from the `Handles` of a lane for tasks.
    pub beside_tasks: Option<BesideTasks>,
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
pub type Probe = Arc<dyn Fn(Size, &Layout) -> Result<PolledHandles, OpenError> + Send + Sync>;

pub type BesideTasks = fn(Size, Arc<dyn Any + Send + Sync>) -> Box<dyn Lane>;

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

fn open_polled<C: EveryChannel>(size: Size, layout: &Layout) -> Result<PolledHandles, OpenError> {
    with_item!(size, T => open_channel::<C, T>(layout).map(polled_handles))
}

fn beside_tasks<C: Blocking<T>, T: Payload>(handles: Arc<dyn Any + Send + Sync>) -> Box<dyn Lane> {
    let handles = handles.downcast::<Handles<Ends<C, T>>>().expect("both kinds of call are of one adapter");
    Box::new(Blocked::<C, T>(Box::new(move |thread| handles(thread))))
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
        Flavour {
            opener,
            probe,
            erased,
            new_batch_caller: None,
            oneshots: None,
            beside_tasks: None,
            index: 0,
        }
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
        let probe = Arc::new(move |_, layout: &Layout| for_probe(layout).map(polled_handles));
        Flavour::new(opener, probe, erased)
    }

    /// A channel's calls that never wait, under our waits.
    pub fn polled<C: EveryChannel>(erased: ErasedQueue) -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(|size, layout, policy| {
                let handles = open_polled::<C>(size, layout)?;
                Ok(Box::new(Polled::new(handles, layout, policy)))
            }),
            shared: Arc::new(|layout, policy| {
                Ok(Box::new(SharedPolled::new(open_channel::<C, u32>(layout)?, layout, policy, None)))
            }),
        };
        Flavour {
            oneshots: Some(
                |size, capacity, run| with_item!(size, T => oneshot::polled::<C, T>(capacity, run)),
            ),
            ..Flavour::new(opener, Arc::new(open_polled::<C>), erased)
        }
    }

    /// A channel's own blocking calls.
    pub fn blocking<C: EveryChannel + EveryBlocking>() -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(
                |size, layout, _| with_item!(size, T => Ok(Box::new(Blocked::<C, T>(open_channel(layout)?)))),
            ),
            shared: Arc::new(|layout, policy| {
                let handles = open_channel::<C, u32>(layout)?;
                Ok(Box::new(SharedPolled::new(handles, layout, policy, Some(Ends::recv_blocking))))
            }),
        };
        Flavour {
            oneshots: Some(
                |size, capacity, run| with_item!(size, T => oneshot::blocking::<C, T>(capacity, run)),
            ),
            beside_tasks: Some(|size, handles| with_item!(size, T => beside_tasks::<C, T>(handles))),
            ..Flavour::new(opener, Arc::new(open_polled::<C>), ErasedQueue::of::<C>().with_blocking::<C>())
        }
    }

    /// A channel's own futures.
    #[cfg(feature = "tokio")]
    pub fn asynchronous<C: EveryChannel + super::every_item::EveryAsync>() -> Flavour {
        let opener = Opener::Tasks(
            |size, layouts, is_held| with_item!(size, T => open_awaited::<C, T>(layouts, is_held)),
        );
        Flavour::new(opener, Arc::new(open_polled::<C>), ErasedQueue::of::<C>().with_futures::<C>())
    }

    /// Futures at one end, which `self` has, and the calls of `blocking` at the other.
    pub fn mixed_with(&self, blocking: &Flavour) -> Flavour {
        let erased = ErasedQueue { blocking: blocking.erased.blocking, ..self.erased.clone() };
        Flavour { erased, beside_tasks: blocking.beside_tasks, ..self.clone() }
    }

    /// The monitor. `self` is the polled mutex, as which it is probed and checked.
    pub fn monitor(&self) -> Flavour {
        let opener = Opener::Threads {
            one_way: Arc::new(
                |size, layout, _| with_item!(size, T => Ok(Box::new(Buffer::<T>::new(layout)))),
            ),
            shared: Arc::new(|layout, _| Ok(Box::new(SharedMonitor::new(layout)))),
        };
        Flavour { opener, oneshots: None, ..self.clone() }
    }
}
