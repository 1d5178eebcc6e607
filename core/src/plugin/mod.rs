//! The one way to add a queue, for users and for the built-in ones alike.

mod about;
mod every_item;
#[cfg(feature = "timing")]
pub mod flavour;

use std::{marker::PhantomData, sync::Arc};

use every_item::{EveryAsync, EveryBatch, EveryBlocking, EveryChannel, EveryTimed};

use crate::adapter::{ErasedQueue, Layout, OfQueue, OpenError, OpenQueue, Order, Queue, Setup, in_queue};

pub use about::{About, Source};
#[cfg(feature = "timing")]
use flavour::{Flavour, Flavours, new_batch_caller};

/// A queue's adapter with its name, for `Harness::channel` or `Audit::channel`.
///
/// Several plug-ins may share a name, for a crate whose types differ by shape or by kind of call.
/// The first that has the calls and accepts the shape plays.
#[must_use]
pub struct Plugin<C> {
    erased: ErasedPlugin,
    adapter: PhantomData<fn() -> C>,
}

/// A plug-in without its adapter's type.
pub struct ErasedPlugin {
    pub name: String,
    /// All its calls together, for the audit.
    pub queue: ErasedQueue,
    pub about: Option<&'static About>,
    pub is_audited: bool,
    #[cfg(feature = "timing")]
    pub flavours: Flavours,
}

impl<C> From<Plugin<C>> for ErasedPlugin {
    fn from(plugin: Plugin<C>) -> ErasedPlugin {
        plugin.erased
    }
}

impl<Q: Queue + 'static> Plugin<Q> {
    /// With the calls of a [`Queue`] of tokens.
    ///
    /// `open` is called once for each queue that is needed. What it returns is called on each
    /// thread, with that thread's number (0 is the dealer), and gives that thread's handle.
    pub fn queue<H>(name: &str, open: impl Fn(&Setup) -> H + Send + Sync + 'static) -> Plugin<Q>
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
    {
        let open: Arc<OpenQueue<Q>> = Arc::new(move |layout: &Layout| {
            let setup = Setup {
                capacity: layout.capacity.ok_or(OpenError::NoSuchShape)?,
                threads: layout.threads(),
                pushers: layout.senders.len(),
                poppers: layout.receivers.len(),
            };
            let handles = in_queue!(open(&setup));
            Ok(Box::new(move |thread| OfQueue(in_queue!(handles(thread)))))
        });
        let for_audit = open.clone();
        let plugin = Plugin::of(name, ErasedQueue::of_tokens(move |layout| for_audit(layout)));
        #[cfg(feature = "timing")]
        let plugin = plugin.polled(|erased| Flavour::of_queue(&open, erased));
        plugin
    }
}

impl<C> Plugin<C> {
    fn of(name: &str, queue: ErasedQueue) -> Plugin<C> {
        let erased = ErasedPlugin {
            name: name.into(),
            queue,
            about: None,
            is_audited: false,
            #[cfg(feature = "timing")]
            flavours: Flavours::default(),
        };
        Plugin { erased, adapter: PhantomData }
    }

    #[cfg(feature = "timing")]
    fn polled(mut self, flavour: impl FnOnce(ErasedQueue) -> Flavour) -> Plugin<C> {
        self.erased.flavours.polled = Some(flavour(self.erased.queue.clone()));
        self
    }

    /// With the calls of [`Channel`](crate::adapter::Channel), which give `NAME/spin` to `NAME/adaptive`.
    pub fn new(name: &str) -> Plugin<C>
    where
        C: EveryChannel,
    {
        let plugin = Plugin::of(name, ErasedQueue::of::<C>().with_large_items::<C>());
        #[cfg(feature = "timing")]
        let plugin = plugin.polled(Flavour::polled::<C>);
        plugin
    }

    /// Gives `NAME/async` alone. It suits the ends for tasks, where a crate has other ends for threads.
    pub fn only_asynchronous(name: &str) -> Plugin<C>
    where
        C: EveryChannel + EveryAsync,
    {
        Plugin::of(name, ErasedQueue::of::<C>()).asynchronous()
    }

    /// Adds the calls of [`Blocking`](crate::adapter::Blocking), which give `NAME/recv`.
    pub fn blocking(mut self) -> Plugin<C>
    where
        C: EveryChannel + EveryBlocking,
    {
        self.erased.queue = self.erased.queue.with_blocking::<C>();
        #[cfg(feature = "timing")]
        self.erased.flavours.blocking.replace(Flavour::blocking::<C>());
        self
    }

    /// Adds the calls of [`Batch`](crate::adapter::Batch), which every strategy then uses under `--batch`.
    pub fn batched(mut self) -> Plugin<C>
    where
        C: EveryBatch,
    {
        self.erased.queue = self.erased.queue.with_batches::<C>();
        #[cfg(feature = "timing")]
        self.erased.flavours.new_batch_caller.replace(new_batch_caller::<C>());
        self
    }

    /// Adds the calls of [`Timed`](crate::adapter::Timed), which are for the audit alone.
    pub fn timed(mut self) -> Plugin<C>
    where
        C: EveryTimed,
    {
        self.erased.queue = self.erased.queue.with_timed::<C>();
        self
    }

    /// Adds the calls of [`Async`](crate::adapter::Async), which give `NAME/async` with the `tokio` feature. With
    /// [`blocking`](Plugin::blocking) too, they give `NAME/thread-to-task` and `NAME/task-to-thread`.
    pub fn asynchronous(mut self) -> Plugin<C>
    where
        C: EveryChannel + EveryAsync,
    {
        self.erased.queue = self.erased.queue.with_futures::<C>();
        #[cfg(feature = "tokio")]
        self.erased.flavours.asynchronous.replace(Flavour::asynchronous::<C>());
        self
    }

    /// Says that it keeps each sender's order, but not one order over all of them. It then plays no game.
    pub fn ordered_by_sender(mut self) -> Plugin<C> {
        self.erased.queue.order = Order::BySender;
        self
    }

    /// Says that it keeps no order at all. It then plays no game, and its cells are labelled `reorders`.
    pub fn unordered(mut self) -> Plugin<C> {
        self.erased.queue.order = Order::Any;
        self
    }

    /// Says that its own tests audit it. The check before a sweep is then shorter, and `play` has none.
    pub fn already_audited(mut self) -> Plugin<C> {
        self.erased.is_audited = true;
        self
    }

    /// Says what it is and how to get it, for `strategies` and for a sweep's advice.
    pub fn about(mut self, about: &'static About) -> Plugin<C> {
        self.erased.about = Some(about);
        self
    }
}
