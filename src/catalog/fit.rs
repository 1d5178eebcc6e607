//! Whether a strategy can play a case, with which flavour, and whether the harness must hold it to
//! the capacity. This calls the queue, so it runs under a supervisor.

use std::sync::Arc;

use super::{Strategy, flavour::Flavour};
use crate::{
    catalog::label,
    spec::{Pin, Size},
    strategy::{Layout, blame::in_queue, handle::OpenError, lane::Pairing, name::WaitKind},
    threads::ThreadError,
    workload::{Case, Lanes},
};

#[derive(Clone)]
pub struct Fit {
    pub flavour: Flavour,
    pub pairing: Pairing,
    pub label: Option<&'static str>,
}

pub enum Unfit {
    /// Why, as a clause about the strategy.
    Cannot(String),
    Mistake(String),
}

impl Fit {
    pub fn open(&self, case: &Case) -> Result<Arc<dyn Lanes>, ThreadError> {
        (self.flavour.open)(case.size(), &case.layouts(), self.pairing).map_err(ThreadError::from)
    }
}

impl From<OpenError> for ThreadError {
    fn from(unopened: OpenError) -> ThreadError {
        ThreadError::Refused(match unopened {
            OpenError::Mistake(cause) => cause,
            OpenError::NoSuchShape => {
                "a channel's `open` refused a shape that it had accepted; let it go by the shape alone".into()
            }
        })
    }
}

const NO_RENDEZVOUS: &str = "it has no rendezvous (capacity 0)";

impl Strategy {
    pub fn fit(&self, case: &Case) -> Result<Fit, Unfit> {
        let cannot = |why: &str| Err(Unfit::Cannot(why.into()));
        let mut layouts = case.layouts();
        layouts.dedup_by_key(|layout| layout.shape());
        let first = &layouts[0];
        if self.flavours[0].is_queue && case.size() != Size::TOKEN {
            return cannot("it carries only 32-bit tokens (payload 4)");
        }
        if self.wait == WaitKind::Async && first.is_shared() {
            return cannot("tasks play only streams and ping-pong");
        }
        if self.wait == WaitKind::Async && case.pin != Pin::None {
            return cannot("tasks move between the runtime's threads, so they cannot be pinned");
        }
        if first.capacity == Some(0) && !self.flavours[0].subject.abilities().waits() {
            return cannot("capacity 0 is only for a channel's own waiting calls (recv and async)");
        }
        for flavour in &self.flavours {
            if !opens_all(flavour, &layouts)? {
                continue;
            }
            let label = match first.capacity.filter(|_| !first.is_shared()) {
                None => None,
                // It was promised that it would never be asked to hold more, so it cannot be tried.
                Some(_) if flavour.is_queue && !flavour.is_known => Some(label::COUNTED),
                Some(capacity) => match room(flavour, first, 2 * capacity + 2)? {
                    room if room <= capacity => None,
                    _ if capacity == 0 => continue,
                    room if room < 2 * capacity || room == capacity + 1 => Some(label::ROUNDED_UP),
                    _ => Some(label::COUNTED),
                },
            };
            let held = label == Some(label::COUNTED);
            let pairing =
                Pairing { wait: self.wait.policy(), held, trusted_len: flavour.is_queue || flavour.is_known };
            return Ok(Fit { flavour: flavour.clone(), pairing, label });
        }
        cannot(&self.obstacle(&layouts)?)
    }

    /// Finds what it is about the layouts that no flavour takes, by changing one thing at a time.
    fn obstacle(&self, layouts: &[Layout]) -> Result<String, Unfit> {
        let Layout { senders, receivers, capacity } = layouts[0].clone();
        let shape = |senders: usize, receivers: usize, capacity| Layout {
            senders: 0..senders,
            receivers: senders..senders + receivers,
            capacity,
        };
        let (senders, receivers) = (senders.len(), receivers.len());
        let most = layouts.iter().map(|layout| layout.capacity).max().flatten();
        let of_capacity = match most {
            None => "it is always bounded".into(),
            Some(0) => NO_RENDEZVOUS.into(),
            Some(capacity) => format!("it has no capacity of {capacity}"),
        };
        let others = [Some(1), Some(2), Some(16), None].into_iter().filter(|&other| other != most);
        let changes = (others.map(|other| (shape(senders, receivers, other), of_capacity.clone()))).chain(
            [
                (shape(senders, 1, capacity), "it has one receiver only"),
                (shape(1, receivers, capacity), "it has one sender only"),
                (shape(1, 1, capacity), "it has one sender and one receiver only"),
            ]
            .map(|(layout, why)| (layout, why.to_owned())),
        );
        for (layout, why) in changes {
            for flavour in &self.flavours {
                if opens_all(flavour, std::slice::from_ref(&layout))? {
                    return Ok(why);
                }
            }
        }
        Ok("it opens neither these threads nor this capacity".into())
    }
}

fn opens_all(flavour: &Flavour, layouts: &[Layout]) -> Result<bool, Unfit> {
    if flavour.is_queue {
        return Ok(layouts.iter().all(|layout| layout.capacity.is_some()));
    }
    for layout in layouts {
        match (flavour.probe)(layout) {
            Ok(handles) => in_queue!(drop(handles)),
            Err(OpenError::NoSuchShape) => return Ok(false),
            Err(OpenError::Mistake(cause)) => return Err(Unfit::Mistake(cause)),
        }
    }
    Ok(true)
}

/// How many items it takes with nobody receiving, up to `most`.
fn room(flavour: &Flavour, layout: &Layout, most: usize) -> Result<usize, Unfit> {
    /// A refusal may be false.
    const TRIES: usize = 8;
    let handles =
        (flavour.probe)(layout).map_err(|_| Unfit::Cannot("it opens a shape only sometimes".into()))?;
    let mut room = 0;
    let mut senders: Vec<_> = layout.senders.clone().map(&handles).collect();
    for sender in &mut senders {
        room += (room..most)
            .take_while(|&token| (0..TRIES).any(|_| sender.try_send(token as u32).is_ok()))
            .count();
    }
    in_queue!(drop((senders, handles)));
    Ok(room)
}
