//! The open lanes of one table, and one thread's whole part on them.

use std::cell::RefCell;

use super::{
    Case, Part, script,
    shared::{Port, SharedLane},
    watched::Watched,
};
use crate::{
    adapter::{Layout, in_queue},
    measure::{Meter, Watcher},
    strategy::lane::{Lane, Oneshots, Receiver, Sender},
    threads::{Gate, ThreadError, catch_panic},
};

/// A table's lanes, in the order of its workload's layouts. A game's are shared, and a load's are one-way.
#[derive(Default)]
pub struct Lanes {
    pub shared: Vec<Box<dyn SharedLane>>,
    pub one_way: Vec<(Layout, Box<dyn Lane>)>,
    /// In place of either, for a workload that opens its own channels.
    pub oneshots: Option<Oneshots>,
}

/// What measures one thread in a trial. Only a watched trial has a watcher.
pub struct Instruments<'a> {
    pub meter: &'a mut Meter,
    pub watcher: Option<&'a RefCell<Watcher>>,
}

/// One thread's hold on the lanes. In a load it sends on at most one, and receives on at most one.
struct Ends<'a> {
    ports: Vec<Box<dyn Port + 'a>>,
    sender: Option<Box<dyn Sender + 'a>>,
    receiver: Option<Box<dyn Receiver + 'a>>,
}

impl Lanes {
    /// A thread's port to each shared lane. Call it once, on that thread.
    pub fn ports(&self, thread: usize) -> Vec<Box<dyn Port + '_>> {
        self.shared.iter().map(|lane| lane.port(thread)).collect()
    }

    pub fn close(&self) {
        self.shared.iter().for_each(|lane| lane.close());
        self.one_way.iter().for_each(|(_, lane)| lane.close());
    }

    /// Plays one thread's part in a timed trial. `fail` hears of a failure before the other threads can.
    pub fn play(
        &self,
        mut part: Part,
        case: &Case,
        thread: usize,
        gate: &Gate,
        Instruments { meter, watcher }: Instruments,
        fail: &dyn Fn(&ThreadError),
    ) -> Result<(), ThreadError> {
        let mut ends = self.ends(thread);
        if let Some(watcher) = watcher {
            ends = ends.watched(watcher, &part);
        }
        gate.pass_with(&mut || meter.wake())?;
        meter.begin(gate.opened_ns());
        watcher.inspect(|watcher| watcher.borrow_mut().begin(gate.opened_ns()));
        let result = catch_panic(&mut || match &mut part {
            Part::Game { play, .. } => play(&mut ends.ports, meter),
            Part::Oneshot(table) => table.play(self.oneshots.expect("a fit has them"), gate, meter),
            Part::Load(load) => script::play(
                load,
                ends.sender.as_deref_mut(),
                ends.receiver.as_deref_mut(),
                case,
                gate,
                meter,
            ),
        });
        meter.end(ends.failed_polls());
        watcher.inspect(|watcher| watcher.borrow_mut().end());
        // Dropping an end releases the other threads, whose own failures would then come first.
        match result {
            Ok(()) | Err(ThreadError::Closed) => ends.leave().and(result),
            Err(error) => {
                fail(&error);
                let _ = ends.leave();
                Err(error)
            }
        }
    }

    fn ends(&self, thread: usize) -> Ends<'_> {
        let sends_on = self.one_way.iter().find(|(layout, _)| layout.senders.contains(&thread));
        let receives_on = self.one_way.iter().find(|(layout, _)| layout.receivers.contains(&thread));
        Ends {
            ports: self.ports(thread),
            sender: sends_on.map(|(_, lane)| lane.sender(thread)),
            receiver: receives_on.map(|(_, lane)| lane.receiver(thread)),
        }
    }
}

impl<'a> Ends<'a> {
    fn watched(self, watcher: &'a RefCell<Watcher>, part: &Part) -> Ends<'a> {
        let port = |(lane, end)| -> Box<dyn Port> {
            let brings_moves =
                matches!(part, Part::Game { moves_come_on, .. } if *moves_come_on == Some(lane));
            Box::new(Watched::<dyn Port> { end, watcher, brings_moves })
        };
        Ends {
            ports: self.ports.into_iter().enumerate().map(port).collect(),
            sender: self.sender.map(|end| Box::new(Watched { end, watcher, brings_moves: false }) as _),
            receiver: self.receiver.map(|end| Box::new(Watched { end, watcher, brings_moves: true }) as _),
        }
    }

    fn failed_polls(&self) -> u64 {
        self.ports.iter().map(|port| port.failed_polls()).sum::<u64>()
            + self.sender.as_ref().map_or(0, |sender| sender.failed_polls())
            + self.receiver.as_ref().map_or(0, |receiver| receiver.failed_polls())
    }

    /// An end may panic as it is dropped, and while another panic unwinds that would abort the process.
    /// So each is dropped alone. Fails with the first such panic.
    fn leave(mut self) -> Result<(), ThreadError> {
        let mut result = Ok(());
        let mut drop_alone = |drop_end: &mut dyn FnMut()| {
            let dropped = catch_panic(&mut || {
                in_queue!(drop_end());
                Ok(())
            });
            result = result.clone().and(dropped);
        };
        while !self.ports.is_empty() {
            drop_alone(&mut || drop(self.ports.pop()));
        }
        drop_alone(&mut || drop(self.sender.take()));
        drop_alone(&mut || drop(self.receiver.take()));
        result
    }
}
