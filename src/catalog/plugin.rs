use std::marker::PhantomData;

use super::flavour::{EveryBlocking, EveryChannel, Flavour};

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
    pub polled: Flavour,
    pub blocking: Option<Flavour>,
}

impl From<Flavour> for Calls {
    fn from(polled: Flavour) -> Calls {
        Calls { polled, blocking: None }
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
        self.calls.blocking = Some(self.calls.polled.blocking::<C>());
        self
    }
}

impl Calls {
    pub fn each(&mut self) -> impl Iterator<Item = &mut Flavour> {
        std::iter::once(&mut self.polled).chain(&mut self.blocking)
    }
}
