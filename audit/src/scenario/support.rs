//! Before any scenario is made, the audit finds out which shapes a queue opens.

use std::{
    cmp::Reverse,
    time::{Duration, Instant},
};

use croupier_core::{
    adapter::{Abilities, ErasedQueue, Layout, OpenError, Shape, beat, drop_each, in_queue},
    spec::Dice,
    threads::ThreadError,
};
use serde::{Deserialize, Serialize};

/// The bounds that a queue is asked for. It is also asked to be unbounded.
const CAPACITIES: [usize; 16] = [0, 1, 2, 3, 4, 5, 7, 8, 16, 32, 33, 64, 100, 128, 256, 1_024];
/// No short scenario has more clients on one side.
pub const MOST_PER_SIDE: usize = 3;

/// Lists the kinds of call and the shapes that one flavour of a queue supports.
#[derive(Serialize, Deserialize)]
pub struct FlavourSupport {
    pub abilities: Abilities,
    /// Senders, receivers and capacity. `Shape` is public, and so is kept free of serde.
    shapes: Vec<(usize, usize, Option<usize>)>,
    /// For each side, whether its ends can be cloned.
    pub clones: [bool; 2],
    /// There was no time to ask it for every shape.
    pub is_partial: bool,
    /// The longest that it took to open a shape and drop it.
    pub slowest: Duration,
}

impl FlavourSupport {
    /// Opens each flavour in every shape, the most telling first. Once `time` is up, it goes on only until one has opened.
    /// That may hang or crash, so a watcher must take this thread's pulse.
    pub fn of_each(flavours: &[ErasedQueue], time: Duration) -> Result<Vec<FlavourSupport>, ThreadError> {
        let unasked = |queue: &ErasedQueue| FlavourSupport {
            abilities: queue.abilities(),
            shapes: Vec::new(),
            clones: [false; 2],
            is_partial: false,
            slowest: Duration::ZERO,
        };
        let mut supports: Vec<_> = flavours.iter().map(unasked).collect();
        let began = Instant::now();
        for shape in shapes_by_weight() {
            let is_late = began.elapsed() > time && supports.iter().any(|support| !support.shapes.is_empty());
            for (support, queue) in supports.iter_mut().zip(flavours) {
                support.is_partial = is_late;
                // Only waiting calls can meet at a rendezvous.
                if !is_late && beat() && (shape.capacity != Some(0) || support.abilities.waits()) {
                    support.ask_for(queue, shape)?;
                }
            }
        }
        for support in &mut supports {
            support.shapes.sort_by_key(|&(senders, receivers, capacity)| {
                (capacity.unwrap_or(usize::MAX), senders, receivers)
            });
        }
        Ok(supports)
    }

    fn ask_for(&mut self, queue: &ErasedQueue, shape: Shape) -> Result<(), ThreadError> {
        let layout = Layout::one_way(shape);
        let began = Instant::now();
        let handles = match (queue.open)(&layout, 0) {
            Err(OpenError::NoSuchShape) => return Ok(()),
            opened => opened?,
        };
        // A `Queue`'s handles are made only for the threads that use them.
        let mut ends: Vec<_> = (0..layout.threads()).filter(|_| !queue.is_queue).map(&handles).collect();
        if self.shapes.is_empty() && !queue.is_queue {
            self.clones = [0, shape.senders].map(|end| in_queue!((queue.clone)(&mut *ends[end]).is_some()));
        }
        drop_each(ends);
        in_queue!(drop(handles));
        self.slowest = self.slowest.max(began.elapsed());
        self.shapes.push((shape.senders, shape.receivers, shape.capacity));
        Ok(())
    }

    pub fn shapes(&self) -> impl ExactSizeIterator<Item = Shape> {
        self.shapes.iter().map(|&(senders, receivers, capacity)| Shape::new(senders, receivers, capacity))
    }

    /// Of the shapes with these ends, the one with the least capacity from `least`, and the unbounded one.
    pub fn smallest(&self, senders: usize, receivers: usize, least: usize) -> impl Iterator<Item = Shape> {
        let with_ends = move || {
            self.shapes().filter(move |shape| (shape.senders, shape.receivers) == (senders, receivers))
        };
        let bounded = with_ends().find(|shape| shape.capacity >= Some(least));
        bounded.into_iter().chain(with_ends().find(|shape| shape.capacity.is_none()))
    }

    /// The same, and the rendezvous.
    pub fn with_rendezvous(&self, senders: usize, receivers: usize, least: usize) -> Vec<Shape> {
        let rendezvous = Some(Shape::new(senders, receivers, Some(0))).filter(|&shape| self.has(shape));
        self.smallest(senders, receivers, least).chain(rendezvous).collect()
    }

    pub fn has(&self, shape: Shape) -> bool {
        self.shapes().any(|known| known == shape)
    }

    /// Draws one of the shapes, of which there must be some.
    pub fn choose_shape(&self, dice: &mut Dice) -> Shape {
        let drawn = dice.below(self.shapes().map(weight).sum());
        let mut passed = 0;
        let chosen = self.shapes().find(|&shape| {
            passed += weight(shape);
            drawn < passed
        });
        chosen.expect("the draw is below the sum of the weights")
    }
}

fn shapes_by_weight() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for capacity in CAPACITIES.map(Some).into_iter().chain([None]) {
        for senders in 1..=MOST_PER_SIDE {
            shapes.extend((1..=MOST_PER_SIDE).map(|receivers| Shape::new(senders, receivers, capacity)));
        }
    }
    shapes.sort_by_key(|&shape| Reverse(weight(shape)));
    shapes
}

/// Few ends and a small or absent bound are the likeliest, since they reach the edge cases soonest.
fn weight(shape: Shape) -> usize {
    let of_capacity = match shape.capacity {
        None | Some(1) => 16,
        Some(0 | 2) => 8,
        Some(3) => 6,
        Some(4) => 4,
        Some(_) => 1,
    };
    let of_ends = match shape.senders + shape.receivers {
        ..=3 => 6,
        4 => 2,
        _ => 1,
    };
    of_capacity * of_ends
}
