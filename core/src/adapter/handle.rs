//! The one seam beneath both public traits, [`Queue`] and [`Channel`].

use std::sync::Mutex;

use super::{
    blame::in_queue,
    channel::{Blocking, Channel},
    item::{Item, Payload},
    layout::Layout,
    queue::Queue,
};
use crate::sync::unpoisoned;

/// One thread's hold on a queue.
#[allow(clippy::len_without_is_empty)]
pub trait Handle {
    type Item: Payload;
    /// Whether its trait promises that `len` is never too low. A channel's may be stale.
    const LEN_IS_NEVER_LOW: bool;

    fn try_send(&mut self, item: Self::Item) -> Result<(), Self::Item>;

    fn try_recv(&mut self) -> Option<Self::Item>;

    fn len(&self) -> Option<usize>;

    /// A handle with a clone of its sending end alone, if that can be cloned.
    fn clone_sender(&self) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// Whether it may be offered more than its capacity.
    fn refuses_when_full(&self) -> bool {
        true
    }
}

/// A handle to a [`Queue`].
pub struct OfQueue<Q>(pub Q);

pub type OpenQueue<Q> = dyn Fn(&Layout) -> Result<Handles<OfQueue<Q>>, OpenError> + Send + Sync;

impl<Q: Queue> Handle for OfQueue<Q> {
    type Item = u32;
    const LEN_IS_NEVER_LOW: bool = true;

    #[inline(always)]
    fn try_send(&mut self, token: u32) -> Result<(), u32> {
        in_queue!(self.0.try_push(token))
    }

    #[inline(always)]
    fn try_recv(&mut self) -> Option<u32> {
        in_queue!(self.0.try_pop())
    }

    #[inline(always)]
    fn len(&self) -> Option<usize> {
        in_queue!(self.0.len())
    }

    fn refuses_when_full(&self) -> bool {
        in_queue!(self.0.refuses_when_full())
    }
}

/// A handle to a [`Channel`]: the ends that a layout gives one thread.
pub struct Ends<C: Channel<T>, T: Item> {
    pub tx: Option<C::Sender>,
    pub rx: Option<C::Receiver>,
}

impl<C: Channel<T>, T: Item> Ends<C, T> {
    #[inline(always)]
    pub fn tx(&mut self) -> &mut C::Sender {
        self.tx.as_mut().expect("only a sender sends")
    }

    #[inline(always)]
    pub fn rx(&mut self) -> &mut C::Receiver {
        self.rx.as_mut().expect("only a receiver receives")
    }
}

impl<C: Blocking<T>, T: Item> Ends<C, T> {
    #[inline(always)]
    pub fn recv_blocking(&mut self) -> Option<T> {
        let rx = self.rx();
        in_queue!(C::recv(rx))
    }
}

impl<C: Channel<T>, T: Payload> Handle for Ends<C, T> {
    type Item = T;
    const LEN_IS_NEVER_LOW: bool = false;

    #[inline(always)]
    fn try_send(&mut self, item: T) -> Result<(), T> {
        let tx = self.tx();
        in_queue!(C::try_send(tx, item))
    }

    #[inline(always)]
    fn try_recv(&mut self) -> Option<T> {
        let rx = self.rx();
        in_queue!(C::try_recv(rx)).ok()
    }

    #[inline(always)]
    fn len(&self) -> Option<usize> {
        let rx = self.rx.as_ref()?;
        in_queue!(C::len(rx))
    }

    #[inline(always)]
    fn clone_sender(&self) -> Option<Self> {
        let tx = self.tx.as_ref()?;
        Some(Ends { tx: Some(in_queue!(C::clone_sender(tx))?), rx: None })
    }
}

/// An open queue: gives each thread its handle, once, on that thread.
pub type Handles<H> = Box<dyn Fn(usize) -> H + Send + Sync>;

/// Why a queue did not open.
#[derive(Clone, Debug, PartialEq)]
pub enum OpenError {
    NoSuchShape,
    /// A mistake in its adapter, in words.
    Mistake(String),
}

pub fn open_channel<C: Channel<T>, T: Item>(layout: &Layout) -> Result<Handles<Ends<C, T>>, OpenError> {
    open_ends::<C, T>(layout).map(|(senders, receivers)| handed_out(layout, senders, receivers))
}

type AllEnds<C, T> = (Vec<<C as Channel<T>>::Sender>, Vec<<C as Channel<T>>::Receiver>);

pub fn open_ends<C: Channel<T>, T: Item>(layout: &Layout) -> Result<AllEnds<C, T>, OpenError> {
    let shape = layout.shape();
    let (senders, receivers) = in_queue!(C::open(&shape)).ok_or(OpenError::NoSuchShape)?;
    if (senders.len(), receivers.len()) != (shape.senders, shape.receivers) {
        return Err(OpenError::Mistake(miscounted(
            std::any::type_name::<C>(),
            layout,
            senders.len(),
            receivers.len(),
        )));
    }
    Ok((senders, receivers))
}

pub fn handed_out<C: Channel<T>, T: Item>(
    layout: &Layout,
    senders: Vec<C::Sender>,
    receivers: Vec<C::Receiver>,
) -> Handles<Ends<C, T>> {
    let ends = Mutex::new((senders, receivers));
    let layout = layout.clone();
    // Ends of one side are alike, so it does not matter who gets which.
    Box::new(move |thread| {
        let (senders, receivers) = &mut *unpoisoned(ends.lock());
        let tx = senders.pop_if(|_| layout.senders.contains(&thread));
        Ends { tx, rx: receivers.pop_if(|_| layout.receivers.contains(&thread)) }
    })
}

fn miscounted(adapter: &str, layout: &Layout, senders: usize, receivers: usize) -> String {
    format!(
        "`{adapter}::open` gave {senders} sending and {receivers} receiving ends for {:?}; give one end for each thread, or return None for a shape that the channel does not have",
        layout.shape()
    )
}
