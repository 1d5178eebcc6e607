//! A receiver's iterators.

use std::iter::FusedIterator;

use crate::{debug::opaque_debug, receiver::Receiver};

/// The iterator of [`Receiver::iter`].
pub struct Iter<'a, T>(&'a Receiver<T>);

/// The iterator of [`Receiver::try_iter`].
pub struct TryIter<'a, T>(&'a Receiver<T>);

/// As [`Iter`], and owns its receiver.
pub struct IntoIter<T>(Receiver<T>);

impl<T> Receiver<T> {
    /// Blocks for each item, and ends once the channel is empty and every sender has been dropped.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// Gives the items that are there, and ends where it would have to wait.
    ///
    /// ```
    /// let (tx, rx) = croupier_mpmc::unbounded();
    /// tx.try_send_many(&mut [1, 2].into());
    /// assert_eq!(rx.try_iter().sum::<u32>(), 3);
    /// ```
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self)
    }
}

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

macro_rules! iterator {
    ($type:ty, $receive:ident) => {
        impl<T> Iterator for $type {
            type Item = T;

            #[inline]
            fn next(&mut self) -> Option<T> {
                self.0.$receive().ok()
            }
        }
    };
}

iterator!(Iter<'_, T>, recv);
iterator!(TryIter<'_, T>, try_recv);
iterator!(IntoIter<T>, recv);

impl<T> FusedIterator for Iter<'_, T> {}
impl<T> FusedIterator for IntoIter<T> {}

opaque_debug!(Iter<'_, T> for T, TryIter<'_, T> for T, IntoIter<T> for T);
