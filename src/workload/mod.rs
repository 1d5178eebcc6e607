//! The workloads. To add one, write its folder and name it in the list below.

mod bursts;
mod case;
mod game;
mod interface;
mod lanes;
#[cfg(feature = "tokio")]
pub mod tasks;

pub use case::{Axis, Case};
pub use game::Game;
pub use interface::{About, Cost, Defaults, Record, Roles, Seeds, Table, Words, Workload};
pub use lanes::Lanes;

use crate::{
    measure::Meter,
    strategy::{Lane, Payload},
    threads::{Gate, ThreadError},
};

macro_rules! workloads {
    ($($workload:ty,)*) => {
        const ALL: &[&About] = &[$(&<$workload>::ABOUT,)*];

        /// Finds the table's own type, so that its loops are monomorphised for these lanes. The
        /// constant test keeps out of the build the loops that could never run.
        fn play<L: Lane>(table: &dyn Table, lanes: &[L], thread: usize, gate: &Gate, meter: &mut Meter, fail: &dyn Fn(&ThreadError)) -> Result<(), ThreadError> {
            let table: &dyn std::any::Any = table;
            $(if const { !<$workload>::IS_GAME || L::SHARES && L::Item::IS_TOKEN } {
                if let Some(table) = table.downcast_ref::<$workload>() {
                    return lanes::play(table, lanes, thread, gate, meter, fail);
                }
            })*
            unreachable!("lanes are opened for the table that plays them")
        }

        #[cfg(feature = "tokio")]
        fn play_as_task<'a, C: crate::channel::Async<T>, T: Payload>(
            table: &'a dyn Table,
            lanes: &'a [crate::strategy::lane::Awaited<C, T>],
            task: usize,
            meter: &'a mut Meter,
        ) -> tasks::Task<'a> {
            let table: &dyn std::any::Any = table;
            $(if const { !<$workload>::IS_GAME } {
                if let Some(table) = table.downcast_ref::<$workload>() {
                    return tasks::play(table, lanes, task, meter);
                }
            })*
            unreachable!("tasks play no game")
        }
    };
}

pub mod cards;
pub mod numbers;
mod pingpong;
mod stream;

// The first is the default.
workloads! {
    numbers::Numbers,
    cards::Cards,
    stream::Stream,
    pingpong::PingPong,
}
