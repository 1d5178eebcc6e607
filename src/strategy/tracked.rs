//! The audit's item owns heap memory and counts its copies. It holds no pointer to the count, only a
//! serial number, so that a second drop, or a drop of garbage, can be noticed and survived.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::{channel::Item, payload::Sealed};

/// One iteration of a scenario can have this many counted items.
pub const MOST_ITEMS: usize = 4_096;
/// One process can run, or abandon, this many scenarios at once.
const TABLES: usize = 64;

/// A drop table records the fate of one iteration's items. Every atomic is SeqCst, because the judge puts
/// all calls and drops in one order.
struct DropTable {
    is_taken: AtomicBool,
    iteration: AtomicU64,
    ticks: AtomicU32,
    /// An item of an earlier iteration has been dropped.
    stray_drop: AtomicBool,
    /// Counts down at each drop, and the drop that brings it to 0 panics.
    drops_until_a_panic: AtomicU32,
    /// By item id.
    items: [ItemCount; MOST_ITEMS],
}

/// This is one item's entry in a drop table.
struct ItemCount {
    /// How many copies exist. It is negative after a second drop.
    copies: AtomicI32,
    /// The tick at which a copy was last dropped.
    dropped_at: AtomicU32,
}

/// The tables are static so that an item can find its own however late it is dropped.
static DROP_TABLES: [DropTable; TABLES] = [const {
    DropTable {
        is_taken: AtomicBool::new(false),
        iteration: AtomicU64::new(0),
        ticks: AtomicU32::new(0),
        stray_drop: AtomicBool::new(false),
        drops_until_a_panic: AtomicU32::new(0),
        items: [const { ItemCount { copies: AtomicI32::new(0), dropped_at: AtomicU32::new(0) } }; MOST_ITEMS],
    }
}; TABLES];

/// A tracker makes items, tells what became of them, and keeps the clock that their drops are timed by.
/// It has a drop table to itself for as long as it lives.
pub struct Tracker {
    index: usize,
    table: &'static DropTable,
}

impl Tracker {
    /// Gives `None` if every table is in use.
    pub fn take() -> Option<Tracker> {
        let index = DROP_TABLES.iter().position(|table| !table.is_taken.swap(true, SeqCst))?;
        Some(Tracker { index, table: &DROP_TABLES[index] })
    }

    /// Makes all earlier items stale, and sets the clock to zero.
    pub fn begin_iteration(&self) {
        self.table.iteration.fetch_add(1, SeqCst);
        self.table.ticks.store(0, SeqCst);
    }

    /// Reads the clock. A call that reads another's tick as it begins has that whole call behind it.
    pub fn now(&self) -> u32 {
        self.table.ticks.load(SeqCst)
    }

    /// Advances the clock, and gives the new time.
    pub fn tick(&self) -> u32 {
        self.table.ticks.fetch_add(1, SeqCst) + 1
    }

    pub fn item(&self, id: u32) -> Tracked {
        self.table.items[id as usize].copies.store(1, SeqCst);
        let table = self.table.iteration.load(SeqCst) * TABLES as u64 + self.index as u64;
        let serial = table * MOST_ITEMS as u64 + u64::from(id);
        Tracked { serial, seal: seal(serial), heap: Some(Box::new([serial; 3])) }
    }

    /// An item that can be dropped any number of times with no harm to the heap.
    pub fn item_without_memory(&self, id: u32) -> Tracked {
        let mut item = self.item(id);
        item.heap = None;
        item
    }

    /// Makes the `nth` drop from now panic, or with 0 none.
    pub fn panic_at_drop(&self, nth: u32) {
        self.table.drops_until_a_panic.store(nth, SeqCst);
    }

    /// Gives the id of `item`, unless it is damaged or not of this iteration.
    pub fn identify(&self, item: &Tracked) -> Option<u32> {
        item.table().filter(|&table| std::ptr::eq(table, self.table) && item.is_current(table))?;
        let id = item.id() as u32;
        // An item that has been dropped has no memory left to read, and the judge will say so.
        (self.copies(id) <= 0 || item.heap.as_deref() == Some(&[item.serial; 3])).then_some(id)
    }

    pub fn copies(&self, id: u32) -> i32 {
        self.table.items[id as usize].copies.load(SeqCst)
    }

    pub fn dropped_at(&self, id: u32) -> u32 {
        self.table.items[id as usize].dropped_at.load(SeqCst)
    }

    /// Whether an item of an earlier iteration has been dropped since this was last asked.
    pub fn take_stray_drop(&self) -> bool {
        self.table.stray_drop.swap(false, SeqCst)
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        self.table.is_taken.store(false, SeqCst);
    }
}

/// This is the item that the audit sends. The default value is no item, and is not counted.
#[derive(Debug, Default)]
pub struct Tracked {
    /// The iteration, the table and the id, as the digits of one number.
    serial: u64,
    /// A hash of `serial`, which garbage is unlikely to match.
    seal: u64,
    heap: Option<Box<[u64; 3]>>,
}

fn seal(serial: u64) -> u64 {
    (serial ^ 0x5ea1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1
}

impl Tracked {
    /// An item that only carries a token. It owns no memory, and is not counted.
    pub fn bare(token: u32) -> Tracked {
        Tracked { serial: token as u64, seal: 0, heap: None }
    }

    pub fn token(&self) -> u32 {
        self.serial as u32
    }

    /// An uncounted copy, such as a channel makes by reading one slot twice. Safe code outside cannot.
    #[cfg(test)]
    pub fn forged(&self) -> Tracked {
        Tracked { heap: self.heap.clone(), ..*self }
    }

    fn id(&self) -> usize {
        (self.serial % MOST_ITEMS as u64) as usize
    }

    /// The table that counts this item, unless it is bare or garbage.
    fn table(&self) -> Option<&'static DropTable> {
        if self.seal != seal(self.serial) {
            return None;
        }
        Some(&DROP_TABLES[(self.serial / MOST_ITEMS as u64 % TABLES as u64) as usize])
    }

    fn is_current(&self, table: &DropTable) -> bool {
        self.serial / (MOST_ITEMS * TABLES) as u64 == table.iteration.load(SeqCst)
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Tracked {
        let table = self.table().filter(|table| self.is_current(table));
        let is_alive = table.is_some_and(|table| table.items[self.id()].copies.fetch_add(1, SeqCst) > 0);
        Tracked { heap: if is_alive { self.heap.clone() } else { None }, ..*self }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        match self.table() {
            Some(table) if !self.is_current(table) => table.stray_drop.store(true, SeqCst),
            Some(table) => {
                let count = &table.items[self.id()];
                count.dropped_at.store(table.ticks.load(SeqCst), SeqCst);
                let was_alive = count.copies.fetch_sub(1, SeqCst) > 0;
                let is_to_panic =
                    table.drops_until_a_panic.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1))
                        == Ok(1);
                if is_to_panic && !std::thread::panicking() {
                    // This form of panic prints nothing.
                    std::panic::resume_unwind(Box::new("an item's drop"));
                }
                if was_alive {
                    return;
                }
            }
            None => {}
        }
        // The memory has been freed already, or never was allocated.
        std::mem::forget(self.heap.take());
    }
}

impl Sealed for Tracked {}
impl Item for Tracked {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clone_is_counted_and_a_second_drop_shows_in_this_iteration_or_the_next() {
        let tracker = Tracker::take().unwrap();
        tracker.begin_iteration();
        let item = tracker.item(7);
        let clone = item.clone();
        let twin = item.forged();
        let late = item.forged();
        assert_eq!((tracker.identify(&clone), tracker.copies(7)), (Some(7), 2));
        drop((item, clone, twin, Tracked::default()));
        assert_eq!(tracker.copies(7), -1);
        tracker.begin_iteration();
        assert_eq!(tracker.identify(&late), None);
        drop(late);
        assert!(tracker.take_stray_drop());
    }
}
