//! Opens a channel for each item of a run, and passes that one item through it.

use std::{hint::black_box, thread};

use super::Run;
use crate::{
    adapter::{Blocking, Channel, Payload, Shape, in_queue},
    spec::Size,
};

/// Takes the size of the items and the capacity. Fails with what a channel did wrong, as a clause.
pub type Oneshots = fn(Size, Option<usize>, Run) -> Result<(), &'static str>;

/// A call that never waits may fail falsely, but not this often.
const MOST_TRIES: usize = 10_000;

#[inline(always)]
fn each<C: Channel<T>, T: Payload>(
    capacity: Option<usize>,
    mut run: Run,
    pass: impl Fn(&mut C::Sender, &mut C::Receiver, T) -> Option<T>,
) -> Result<(), &'static str> {
    while run.len > 0 {
        let item = run.build::<T>();
        let ends = in_queue!(C::open(&Shape::new(1, 1, capacity)));
        let (mut tx, mut rx) =
            ends.and_then(|(mut txs, mut rxs)| txs.pop().zip(rxs.pop())).ok_or("did not open")?;
        // A real channel leaves the function that opens it, so the compiler may not do away with it.
        black_box(&mut tx);
        black_box(&mut rx);
        let received = in_queue!(pass(&mut tx, &mut rx, item)).ok_or("refused its one item, or lost it")?;
        in_queue!(drop(tx));
        in_queue!(drop(rx));
        if received.token() != run.first || !received.is_whole(run.bytes as usize) {
            return Err("gave back another item than was sent");
        }
        run.skip(1);
    }
    Ok(())
}

#[inline(never)]
pub fn blocking<C: Blocking<T>, T: Payload>(capacity: Option<usize>, run: Run) -> Result<(), &'static str> {
    each::<C, T>(capacity, run, |tx, rx, item| C::send(tx, item).then(|| C::recv(rx))?)
}

#[inline(never)]
pub fn polled<C: Channel<T>, T: Payload>(capacity: Option<usize>, run: Run) -> Result<(), &'static str> {
    each::<C, T>(capacity, run, |tx, rx, item| {
        let unsent = (0..MOST_TRIES).try_fold(item, |item, _| C::try_send(tx, item).err());
        let mut tries = (0..MOST_TRIES).map(|_| C::try_recv(rx).inspect_err(|_| thread::yield_now()));
        unsent.is_none().then(|| tries.find_map(Result::ok))?
    })
}
