//! `select!` and `select_biased!`, and what their expansions call.

use std::{cell::Cell, time::Duration};

pub use super::protocol::Order;
use super::{
    operand::Operand,
    protocol::{self, Case, Cue, Entry, Unbook},
};
use crate::{flavour::Pledge, wait::Limit};

/// Waits until one of several channel operations is ready, does it, and gives the value of its arm. Of those that are
/// ready, each is as likely as any other. One whose channel is closed is ready, and fails.
///
/// | arm | is taken |
/// |---|---|
/// | `recv(receiver) -> result => ...` | with what [`Receiver::recv`](crate::Receiver::recv) would give |
/// | `send(sender, item) -> result => ...` | with what [`Sender::send`](crate::Sender::send) would give. Only then is `item` evaluated |
/// | `default => ...` | if no operation is ready now |
/// | `default(duration) => ...` | if none becomes ready in that time |
///
/// ```
/// use std::time::Duration;
///
/// use croupier_mpmc::{bounded, never, select};
///
/// let (tx, rx) = bounded(1);
/// let stop = never::<()>();
/// let mut log = Vec::new();
/// for _ in 0..4 {
///     select! {
///         send(tx, log.len()) -> sent => sent.unwrap(),
///         recv(rx) -> item => log.push(item.unwrap()),
///         recv(stop) -> _ => break,
///         default(Duration::from_secs(1)) => panic!("one of them is always ready"),
///     }
/// }
/// assert_eq!(log, [0, 1]);
/// ```
#[macro_export]
macro_rules! select {
    ($($arms:tt)*) => { $crate::__select!(@split Random [] [] $($arms)*) };
}

/// As [`select!`], but of the operations that are ready it takes the first.
///
/// ```
/// let (tx, rx) = croupier_mpmc::unbounded();
/// tx.send(1).unwrap();
/// croupier_mpmc::select_biased! {
///     recv(rx) -> item => assert_eq!(item, Ok(1)),
///     send(tx, 2) -> _ => unreachable!(),
/// }
/// ```
#[macro_export]
macro_rules! select_biased {
    ($($arms:tt)*) => { $crate::__select!(@split Listed [] [] $($arms)*) };
}

/// Takes the arms one at a time, and carries along the order, the operations so far and any default.
///
/// Each operation becomes a `match` around all that follows, which keeps the temporaries of its end alive, and a slot for
/// its outcome. A slot borrows nothing, so an arm may move or replace the ends.
#[doc(hidden)]
#[macro_export]
macro_rules! __select {
    // An arm ends with a comma, with its block, or with the macro.
    (@split $order:tt $done:tt $default:tt
        $kind:ident $(($($arguments:tt)*))? $(-> $result:pat)? => $body:expr $(, $($rest:tt)*)?) => {
        $crate::__select!($kind ($($($arguments)*)?) ($($result)?) $body, $order $done $default $($($rest)*)?)
    };
    (@split $order:tt $done:tt $default:tt
        $kind:ident $(($($arguments:tt)*))? $(-> $result:pat)? => $body:block $($rest:tt)*) => {
        $crate::__select!($kind ($($($arguments)*)?) ($($result)?) $body, $order $done $default $($rest)*)
    };

    (recv ($end:expr $(,)?) ($result:pat) $body:expr, $order:tt [$($done:tt)*] $($rest:tt)*) => {
        match &$end {
            end => {
                let end: &$crate::Receiver<_> = end;
                let slot = $crate::__private::slot(end);
                $crate::__select!(@split $order [$($done)* (end slot item (item) $result, $body)] $($rest)*)
            }
        }
    };
    (send ($end:expr, $item:expr $(,)?) ($result:pat) $body:expr, $order:tt [$($done:tt)*] $($rest:tt)*) => {
        match &$end {
            end => {
                let end: &$crate::Sender<_> = end;
                let slot = $crate::__private::slot(end);
                $crate::__select!(@split $order [$($done)* (end slot permit (permit.send($item)) $result, $body)] $($rest)*)
            }
        }
    };
    (default ($($time:expr $(,)?)?) () $body:expr, $order:tt $done:tt [] $($rest:tt)*) => {
        $crate::__select!(@split $order $done [($($time)?) $body] $($rest)*)
    };

    // With every arm read, it selects, and takes the arm whose slot has been filled.
    (@split $order:tt [] []) => { ::std::compile_error!("`select!` needs at least one arm") };
    (@split $order:tt [$(($end:tt $slot:tt $begun:tt ($finish:expr) $result:pat, $body:expr))*] [$($time:tt $default:expr)?]) => {{
        $crate::__private::run(
            [$(&$crate::__private::Arm($end, &$slot)),*],
            $crate::__private::Order::$order,
            $crate::__select!(@wait $($time)?),
        );
        $(if let ::std::option::Option::Some($begun) = $slot.into_inner() {
            let outcome = $finish;
            let $result = outcome;
            $body
        } else)* {
            $crate::__select!(@otherwise $($default)?)
        }
    }};
    (@wait) => { $crate::__private::Wait::Forever };
    (@wait ()) => { $crate::__private::Wait::Never };
    (@wait ($time:expr)) => { $crate::__private::Wait::For($time) };
    (@otherwise) => { ::std::unreachable!() };
    (@otherwise $default:expr) => { $default };

    ($($malformed:tt)*) => {
        ::std::compile_error!(
            "each arm of `select!` is `recv(receiver) -> result => ...,` or `send(sender, item) -> result => ...,`, \
             and one may be `default => ...,` or `default(duration) => ...,`"
        )
    };
}

/// How long a `select!` may wait. It reads the clock only if it must.
pub enum Wait {
    /// It has `default`.
    Never,
    /// It has `default(duration)`.
    For(Duration),
    /// It has neither.
    Forever,
}

/// An empty slot for this end's operation.
#[inline(always)]
pub fn slot<E: Operand>(_: &E) -> Cell<Option<E::Begun>> {
    Cell::new(None)
}

/// An end, and the slot for its operation once that has begun.
pub struct Arm<'a, E: Operand>(pub &'a E, pub &'a Cell<Option<E::Begun>>);

impl<E: Operand> Case<()> for Arm<'_, E> {
    fn cue(&self) -> Cue<'_> {
        self.0.cue()
    }

    fn begin(&self) -> Option<()> {
        self.0.begin().map(|begun| self.1.set(Some(begun)))
    }

    fn book(&self, pledge: Pledge) -> Option<Unbook<'_, ()>> {
        let unbook = self.0.book(pledge)?;
        Some(Box::new(|is_chosen| unbook(is_chosen).map(|begun| self.1.set(Some(begun)))))
    }
}

/// Fills the slot of one arm, or of none if the time runs out.
#[inline]
pub fn run<const N: usize>(arms: [&dyn Case<()>; N], order: Order, wait: Wait) {
    let mut cases: [Entry<()>; N] = std::array::from_fn(|index| (index, arms[index]));
    protocol::select(&mut cases, order, || match wait {
        Wait::Never => Limit::Now,
        Wait::For(time) => Limit::after(time),
        Wait::Forever => Limit::Forever,
    });
}
