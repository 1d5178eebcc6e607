//! The layout of a lane: who sends, who receives, and how much it holds.

use std::ops::Range;

use super::channel::Shape;

/// Which of a table's threads use one lane, and how much it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub senders: Range<usize>,
    pub receivers: Range<usize>,
    /// `None` is unbounded.
    pub capacity: Option<usize>,
}

impl Layout {
    /// The senders come first, and no thread holds both ends.
    pub fn one_way(Shape { senders, receivers, capacity }: Shape) -> Layout {
        Layout { senders: 0..senders, receivers: senders..senders + receivers, capacity }
    }

    pub fn shared(threads: usize, capacity: usize) -> Layout {
        Layout { senders: 0..threads, receivers: 0..threads, capacity: Some(capacity) }
    }

    /// Whether every thread holds both ends. The threads then keep within the capacity themselves,
    /// and the lane closes as soon as one leaves. Otherwise a full lane holds its senders back, and
    /// it closes once they have all left and it is empty.
    pub fn is_shared(&self) -> bool {
        self.senders == self.receivers
    }

    pub fn threads(&self) -> usize {
        self.senders.end.max(self.receivers.end)
    }

    pub fn shape(&self) -> Shape {
        Shape::new(self.senders.len(), self.receivers.len(), self.capacity)
    }
}
