//! The audit's item owns heap memory and counts its copies. It holds no pointer to the count, only a
//! serial number, so that a second drop, or a drop of garbage, can be noticed and survived.

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst},
    },
};

use super::item::{Item, Sealed};
use crate::sync::unpoisoned;

/// One iteration of a scenario can have this many counted items.
pub const MOST_ITEMS: usize = 4_096;
/// One process can run, or abandon, this many scenarios at once.
const TABLES: usize = 64;

/// Records the fate of one iteration's items. Every atomic is SeqCst, because the judge puts
/// all calls and drops in one order.
struct DropTable {
    is_taken: AtomicBool,
    iteration: AtomicU64,
    ticks: AtomicU32,
    /// An item of an earlier iteration has been dropped once too often.
    stray_drop: AtomicBool,
    /// By item id.
    items: [ItemCount; MOST_ITEMS],
}

/// One item's entry in a drop table.
struct ItemCount {
    /// The item's iteration in the high half, and in the low half how many copies exist, which is negative after a second
    /// drop. They share a word, so that a late drop is never counted against the next item to have this id.
    copies: AtomicU64,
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
        items: [const { ItemCount { copies: AtomicU64::new(0), dropped_at: AtomicU32::new(0) } }; MOST_ITEMS],
    }
}; TABLES];

/// The copies of each item that has outlived its entry in a drop table, by serial number.
static SURVIVORS: Mutex<BTreeMap<u64, i32>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// Runs at the end of each drop of a counted item on this thread, where it may panic or call the channel.
    pub static ITEM_DROP_HOOK: Cell<fn()> = const { Cell::new(|| ()) };
}

/// Names an item, in its own iteration and after it.
#[derive(Clone, Copy)]
pub struct Serial(u64);

impl Serial {
    fn new(iteration: u64, table: usize, id: u32) -> Serial {
        Serial((iteration * TABLES as u64 + table as u64) * MOST_ITEMS as u64 + u64::from(id))
    }

    pub fn id(self) -> u32 {
        (self.0 % MOST_ITEMS as u64) as u32
    }

    fn iteration(self) -> u64 {
        self.0 / (MOST_ITEMS * TABLES) as u64
    }

    fn table(self) -> &'static DropTable {
        &DROP_TABLES[(self.0 / MOST_ITEMS as u64 % TABLES as u64) as usize]
    }

    fn entry(self) -> &'static ItemCount {
        &self.table().items[self.id() as usize]
    }

    fn is_current(self) -> bool {
        self.iteration() == self.table().iteration.load(SeqCst)
    }

    fn with_copies(self, copies: i32) -> u64 {
        self.iteration() << 32 | u64::from(copies as u32)
    }

    /// The count in an entry's word, if the entry is still this item's.
    fn copies_in(self, word: u64) -> Option<i32> {
        (word >> 32 == self.iteration()).then_some(word as i32)
    }

    pub fn copies(self) -> i32 {
        let surviving = || unpoisoned(SURVIVORS.lock()).get(&self.0).copied().unwrap_or(0);
        self.copies_in(self.entry().copies.load(SeqCst)).unwrap_or_else(surviving)
    }

    /// Returns how many there were before.
    fn add_copies(self, more: i32) -> i32 {
        let add = |word| Some(self.with_copies(self.copies_in(word)? + more));
        if let Ok(word) = self.entry().copies.fetch_update(SeqCst, SeqCst, add) {
            return word as i32;
        }
        let mut survivors = unpoisoned(SURVIVORS.lock());
        let before = survivors.remove(&self.0).unwrap_or(0);
        survivors.extend((before + more > 0).then_some((self.0, before + more)));
        before
    }
}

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

    /// Names the item that has this id in this iteration.
    pub fn serial(&self, id: u32) -> Serial {
        Serial::new(self.table.iteration.load(SeqCst), self.index, id)
    }

    pub fn item(&self, id: u32) -> Tracked {
        let serial = self.serial(id);
        let copies = &serial.entry().copies;
        // The lock is held across the swap, so that whoever then misses the entry finds the survivor.
        let survivors = (copies.load(SeqCst) as i32 > 0).then(|| unpoisoned(SURVIVORS.lock()));
        let earlier = copies.swap(serial.with_copies(1), SeqCst);
        if let Some(mut survivors) = survivors.filter(|_| earlier as i32 > 0) {
            survivors.insert(Serial::new(earlier >> 32, self.index, id).0, earlier as i32);
        }
        Tracked { serial: serial.0, seal: seal(serial.0), heap: Some(Box::new([serial.0; 3])) }
    }

    /// An item that can be dropped any number of times with no harm to the heap.
    pub fn item_without_memory(&self, id: u32) -> Tracked {
        let mut item = self.item(id);
        item.heap = None;
        item
    }

    /// Gives the id of `item`, unless it is damaged or not of this iteration.
    pub fn identify(&self, item: &Tracked) -> Option<u32> {
        let id = item.counted().filter(|serial| serial.0 == self.serial(serial.id()).0)?.id();
        // An item that has been dropped has no memory left to read, and the judge will say so.
        (self.copies(id) <= 0 || item.heap.as_deref() == Some(&[item.serial; 3])).then_some(id)
    }

    pub fn copies(&self, id: u32) -> i32 {
        self.serial(id).copies()
    }

    pub fn dropped_at(&self, id: u32) -> u32 {
        self.table.items[id as usize].dropped_at.load(SeqCst)
    }

    /// Whether an item of an earlier iteration has been dropped once too often since this was last asked.
    pub fn take_stray_drop(&self) -> bool {
        self.table.stray_drop.swap(false, SeqCst)
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        self.table.is_taken.store(false, SeqCst);
    }
}

/// The item that the audit sends. The default value is no item, and is not counted.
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
    #[cfg(any(test, feature = "_testing"))]
    pub fn forged(&self) -> Tracked {
        Tracked { heap: self.heap.clone(), ..*self }
    }

    /// `None` if it is bare or garbage.
    fn counted(&self) -> Option<Serial> {
        (self.seal == seal(self.serial)).then_some(Serial(self.serial))
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Tracked {
        let is_alive = self.counted().is_some_and(|serial| serial.add_copies(1) > 0);
        Tracked { heap: if is_alive { self.heap.clone() } else { None }, ..*self }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        if let Some(serial) = self.counted() {
            let table = serial.table();
            let is_current = serial.is_current();
            if is_current {
                serial.entry().dropped_at.store(table.ticks.load(SeqCst), SeqCst);
            }
            let was_alive = serial.add_copies(-1) > 0;
            if is_current && !std::thread::panicking() {
                ITEM_DROP_HOOK.get()();
            }
            if was_alive {
                return;
            }
            table.stray_drop.fetch_or(!is_current, SeqCst);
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

    #[test]
    fn an_item_that_outlives_its_iteration_may_be_dropped_once() {
        let tracker = Tracker::take().unwrap();
        tracker.begin_iteration();
        tracker.take_stray_drop();
        let (late, serial) = (tracker.item(7), tracker.serial(7));
        let twin = late.forged();
        tracker.begin_iteration();
        let _next = tracker.item(7);
        assert_eq!(serial.copies(), 1);
        drop((late.clone(), late));
        assert_eq!((serial.copies(), tracker.copies(7), tracker.take_stray_drop()), (0, 1, false));
        drop(twin);
        assert!(tracker.take_stray_drop());
    }
}
