//! Before any scenario is made, the audit finds out which shapes a queue opens.

use serde::{Deserialize, Serialize};

use crate::{
    spec::Dice,
    strategy::{
        Layout,
        blame::in_queue,
        channel::Shape,
        erased::{Abilities, ErasedQueue},
        handle::OpenError,
    },
    threads::ThreadError,
};

/// The bounds that a queue is asked for. It is also asked to be unbounded.
const CAPACITIES: [usize; 16] = [0, 1, 2, 3, 4, 5, 7, 8, 16, 32, 33, 64, 100, 128, 256, 1_024];
/// No short scenario has more clients on one side.
pub const MOST_A_SIDE: usize = 3;

/// A `FlavourSupport` lists the kinds of call and the shapes that one flavour of a queue supports.
#[derive(Serialize, Deserialize)]
pub struct FlavourSupport {
    pub abilities: Abilities,
    /// Senders, receivers and capacity. `Shape` is public, and so is kept free of serde.
    shapes: Vec<(usize, usize, Option<usize>)>,
}

impl FlavourSupport {
    /// Opens the queue in every shape. That may hang or crash, so this runs under a supervisor.
    pub fn of(queue: &ErasedQueue) -> Result<FlavourSupport, ThreadError> {
        let abilities = queue.abilities();
        let mut shapes = Vec::new();
        let capacities = CAPACITIES.map(Some).into_iter().chain([None]);
        // Only waiting calls can meet at a rendezvous.
        for capacity in capacities.filter(|&capacity| capacity != Some(0) || abilities.waits()) {
            for senders in 1..=MOST_A_SIDE {
                for receivers in 1..=MOST_A_SIDE {
                    let layout =
                        Layout { senders: 0..senders, receivers: senders..senders + receivers, capacity };
                    match (queue.open)(&layout, 0) {
                        Ok(handles) => in_queue!(drop(handles)),
                        Err(OpenError::NoSuchShape) => continue,
                        Err(mistake) => return Err(mistake.into()),
                    }
                    shapes.push((senders, receivers, capacity));
                }
            }
        }
        Ok(FlavourSupport { abilities, shapes })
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
