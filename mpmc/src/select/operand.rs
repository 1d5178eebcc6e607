//! What it means for each end, of each flavour, to be a case of a `select`.

use std::sync::Arc;

use super::protocol::{Cue, Unbook};
use crate::{
    error::{RecvError, SendError, TryRecvError},
    flavour::{Pledge, Seat},
    queue::{Refusal, Reservation},
    receiver::{self, Receiver},
    sender::{self, Sender},
    wait::{Need, Sleeper},
};

/// An end. The methods are those of `Case`.
pub trait Operand {
    type Begun;

    fn cue(&self) -> Cue<'_>;
    fn begin(&self) -> Option<Self::Begun>;
    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, Self::Begun>>;
}

impl<T> Operand for Receiver<T> {
    type Begun = Result<T, RecvError>;

    fn cue(&self) -> Cue<'_> {
        match &self.0 {
            receiver::Flavour::Buffered(end) => Cue::Queue(end.side()),
            receiver::Flavour::Rendezvous(end) => Cue::Rendezvous(end.side()),
            receiver::Flavour::Timer(timer) => Cue::Time(timer.due()),
            receiver::Flavour::Never => Cue::Time(None),
        }
    }

    #[inline]
    fn begin(&self) -> Option<Self::Begun> {
        match self.try_recv() {
            Err(TryRecvError::Empty) => None,
            received => Some(received.or(Err(RecvError))),
        }
    }

    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, Self::Begun>> {
        let receiver::Flavour::Rendezvous(end) = &self.0 else { return None };
        let booking = end.book(Need::Item, pledge)?;
        Some(Box::new(move |is_chosen| {
            if !is_chosen {
                end.withdraw(Need::Item, &booking);
                return None;
            }
            end.wait_out(Need::Item, &booking.seat).map(Ok)
        }))
    }
}

/// A send that has begun, and will not have to wait. It has a sender of its own, so that making its item may borrow anything.
pub struct Permit<T> {
    sender: Sender<T>,
    /// A channel that is unbounded or closed needs none.
    hold: Option<Hold<T>>,
}

enum Hold<T> {
    /// It is of the sender's own queue.
    Place(Reservation<T>),
    Seat(Arc<Seat<T>>),
}

impl<T> Operand for Sender<T> {
    type Begun = Permit<T>;

    fn cue(&self) -> Cue<'_> {
        match &self.0 {
            sender::Flavour::Buffered(end) => Cue::Queue(end.side()),
            sender::Flavour::Rendezvous(end) => Cue::Rendezvous(end.side()),
        }
    }

    #[inline]
    fn begin(&self) -> Option<Permit<T>> {
        let hold = match &self.0 {
            sender::Flavour::Buffered(end) if end.capacity().is_none() => Ok(None),
            sender::Flavour::Buffered(end) => end.reserve().map(Hold::Place).map(Some),
            sender::Flavour::Rendezvous(end) => end.claim_a_receiver().map(Hold::Seat).map(Some),
        };
        (!matches!(hold, Err(Refusal::NotNow)))
            .then(|| Permit { sender: self.clone(), hold: hold.unwrap_or(None) })
    }

    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, Permit<T>>> {
        let sender::Flavour::Rendezvous(end) = &self.0 else { return None };
        let booking = end.book(Need::Room, pledge)?;
        Some(Box::new(move |is_chosen| {
            if !is_chosen {
                end.withdraw(Need::Room, &booking);
                return None;
            }
            Some(Permit { sender: self.clone(), hold: Some(Hold::Seat(booking.seat)) })
        }))
    }
}

impl<T> Permit<T> {
    #[inline]
    pub fn send(mut self, item: T) -> Result<(), SendError<T>> {
        if self.hold.is_none() {
            return self.sender.send(item);
        }
        self.redeem(Some(item)).map_or(Ok(()), |item| Err(SendError(item)))
    }

    /// Uses what it holds, or with no item gives that up. Gives back an item that was refused.
    #[inline]
    fn redeem(&mut self, mut item: Option<T>) -> Option<T> {
        match (self.hold.take(), &self.sender.0) {
            // SAFETY: `begin` took the reservation from this sender's channel.
            (Some(Hold::Place(place)), sender::Flavour::Buffered(end)) => unsafe {
                end.redeem(place, item.take())
            },
            (Some(Hold::Seat(seat)), sender::Flavour::Rendezvous(end)) if item.is_some() => {
                // The item is left where it is if it is refused.
                let _ = end.hand_over(&seat, &mut item);
            }
            (Some(Hold::Seat(seat)), _) => seat.call_off().into_iter().for_each(Sleeper::wake),
            _ => {}
        }
        item
    }
}

impl<T> Drop for Permit<T> {
    /// Making the item has panicked, or the operation was dropped. The channel goes on as if it had never begun.
    #[inline]
    fn drop(&mut self) {
        if self.hold.is_some() {
            self.redeem(None);
        }
    }
}
