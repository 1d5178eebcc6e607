//! Where a strategy's type is erased: around whole loops, never inside one.

use crate::{
    game::{AnyLanes, Gate, Shift, Stop, cards, numbers, threads::unwound},
    strategy::{Lane, Port, blame::in_queue},
};

/// A table's lanes. Each method is one thread's whole part in a timed trial.
pub trait Lanes: AnyLanes {
    fn play_numbers(
        &self,
        table: &numbers::timed::Table,
        thread: usize,
        gate: &Gate,
        shift: &mut Shift,
    ) -> Result<(), Stop>;

    fn play_cards(
        &self,
        table: &cards::timed::Table,
        thread: usize,
        gate: &Gate,
        shift: &mut Shift,
    ) -> Result<(), Stop>;
}

impl<L: Lane> AnyLanes for Vec<L> {
    fn port(&self, lane: usize, thread: usize) -> Box<dyn Port + '_> {
        Box::new(self[lane].port(thread))
    }

    fn close(&self) {
        self.iter().for_each(Lane::close);
    }
}

impl<L: Lane> Lanes for Vec<L> {
    fn play_numbers(
        &self,
        table: &numbers::timed::Table,
        thread: usize,
        gate: &Gate,
        shift: &mut Shift,
    ) -> Result<(), Stop> {
        let mut port = self[0].port(thread);
        shift.begin(gate)?;
        let result = unwound(|| match thread {
            0 => table.deal(&mut port, shift),
            _ => table.play(thread - 1, &mut port, shift),
        });
        shift.end(port.failed_polls());
        put_away(port, result)
    }

    fn play_cards(
        &self,
        table: &cards::timed::Table,
        thread: usize,
        gate: &Gate,
        shift: &mut Shift,
    ) -> Result<(), Stop> {
        let mut ports: Vec<_> = self.iter().map(|lane| Box::new(lane.port(thread))).collect();
        shift.begin(gate)?;
        let result = unwound(|| table.play(thread, &mut ports, shift));
        shift.end(ports.iter().map(|port| port.failed_polls()).sum());
        ports.into_iter().fold(result, |result, port| put_away(port, result))
    }
}

/// A handle may panic as it is dropped, and while another panic unwinds that would abort the
/// process. So each is dropped alone, after any first panic has been caught.
fn put_away<P>(port: P, played: Result<(), Stop>) -> Result<(), Stop> {
    let dropped = unwound(|| {
        in_queue(|| drop(port));
        Ok(())
    });
    played.and(dropped)
}
