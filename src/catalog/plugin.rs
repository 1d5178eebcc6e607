//! The public way to add a channel.

use std::marker::PhantomData;

use super::flavour::{
    EveryAsync, EveryBatch, EveryBlocking, EveryChannel, EveryTimed, Flavour, NewBatchCaller,
    new_batch_caller,
};
use crate::strategy::erased::ErasedQueue;

/// A channel's adapter with its name, for [`Harness::channel`](crate::Harness::channel).
///
/// Several plug-ins may share a name, for a crate whose types differ by shape or by kind of call.
/// The first that has the calls and accepts the shape plays.
#[must_use]
pub struct Plugin<C> {
    pub(crate) name: String,
    pub(crate) calls: Calls,
    adapter: PhantomData<fn() -> C>,
}

/// A flavour for each kind of call that a queue has.
pub struct Calls {
    /// All its calls together, for the audit.
    pub erased: ErasedQueue,
    pub polled: Option<Flavour>,
    pub blocking: Option<Flavour>,
    pub asynchronous: Option<Flavour>,
    /// Every flavour gets these.
    pub new_batch_caller: Option<NewBatchCaller>,
}

impl From<Flavour> for Calls {
    fn from(polled: Flavour) -> Calls {
        Calls {
            erased: polled.erased.clone(),
            polled: Some(polled),
            blocking: None,
            asynchronous: None,
            new_batch_caller: None,
        }
    }
}

impl<C> Plugin<C> {
    /// With the calls of [`Channel`](crate::channel::Channel), which give `NAME/spin` to `NAME/adaptive`.
    pub fn new(name: &str) -> Plugin<C>
    where
        C: EveryChannel,
    {
        Plugin { name: name.into(), calls: Flavour::polled::<C>().into(), adapter: PhantomData }
    }

    /// Adds the calls of [`Blocking`](crate::channel::Blocking), which give `NAME/recv`.
    pub fn blocking(mut self) -> Plugin<C>
    where
        C: EveryBlocking,
    {
        self.calls.erased = self.calls.erased.with_blocking::<C>();
        self.calls.blocking = Some(Flavour::blocking::<C>());
        self
    }

    /// Adds the calls of [`Batch`](crate::channel::Batch), which every strategy then uses under `--batch`.
    pub fn batched(mut self) -> Plugin<C>
    where
        C: EveryBatch,
    {
        self.calls.erased = self.calls.erased.with_batches::<C>();
        self.calls.new_batch_caller = Some(new_batch_caller::<C>());
        self
    }

    /// Adds the calls of [`Timed`](crate::channel::Timed), which are for the audit alone.
    pub fn timed(mut self) -> Plugin<C>
    where
        C: EveryTimed,
    {
        self.calls.erased = self.calls.erased.with_timed::<C>();
        self
    }

    /// Adds the calls of [`Async`](crate::channel::Async), which give `NAME/async` with the `tokio` feature.
    pub fn asynchronous(mut self) -> Plugin<C>
    where
        C: EveryAsync,
    {
        self.calls.erased = self.calls.erased.with_futures::<C>();
        self.calls.asynchronous = Flavour::asynchronous::<C>();
        self
    }
}

impl Calls {
    /// For a flavour whose polled calls an earlier one already has, so that the build is spared their loops.
    #[cfg(feature = "crates")]
    pub fn only_async<C: EveryAsync + EveryChannel>() -> Calls {
        let erased = ErasedQueue::of::<C>().with_futures::<C>();
        Calls {
            erased,
            polled: None,
            blocking: None,
            asynchronous: Flavour::asynchronous::<C>(),
            new_batch_caller: None,
        }
    }

    /// For a flavour whose docs promise no order at all.
    #[cfg(feature = "crates")]
    pub fn unordered(mut self) -> Calls {
        self.erased.keeps_no_order = true;
        self.each().for_each(|flavour| flavour.erased.keeps_no_order = true);
        self
    }

    pub fn each(&mut self) -> impl Iterator<Item = &mut Flavour> {
        self.polled.iter_mut().chain(&mut self.blocking).chain(&mut self.asynchronous)
    }
}
