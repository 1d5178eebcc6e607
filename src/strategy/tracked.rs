//! The audit's item. It owns heap memory and counts its drops, and it holds no pointer to the count,
//! so that a second drop, or a drop of garbage, can be told and survived.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, Ordering::SeqCst};

use super::{channel::Item, payload::Sealed};

/// In one life of a channel.
pub const MOST_ITEMS: usize = 4_096;
/// Audits that one process can run at once, or abandon.
const PAGES: usize = 64;

/// The fate of one life's items. SeqCst throughout: the judge puts every event in one order.
pub struct Page {
    is_taken: AtomicBool,
    life: AtomicU64,
    ticks: AtomicU32,
    /// An item of an earlier life, or something that never was one, has been dropped.
    stray_drop: AtomicBool,
    /// How many copies of each item exist, and the tick at which the last one went.
    items: [(AtomicI32, AtomicU32); MOST_ITEMS],
}

static BOOK: [Page; PAGES] = [const {
    Page {
        is_taken: AtomicBool::new(false),
        life: AtomicU64::new(0),
        ticks: AtomicU32::new(0),
        stray_drop: AtomicBool::new(false),
        items: [const { (AtomicI32::new(0), AtomicU32::new(0)) }; MOST_ITEMS],
    }
}; PAGES];

/// A page, until this is dropped.
pub struct Lease(usize);

impl Lease {
    pub fn take() -> Option<Lease> {
        BOOK.iter().position(|page| !page.is_taken.swap(true, SeqCst)).map(Lease)
    }

    pub fn page(&self) -> &'static Page {
        &BOOK[self.0]
    }

    pub fn item(&self, id: usize) -> Tracked {
        self.page().items[id].0.store(1, SeqCst);
        let serial =
            (self.page().life.load(SeqCst) * PAGES as u64 + self.0 as u64) * MOST_ITEMS as u64 + id as u64;
        Tracked { serial, seal: seal(serial), heap: Some(Box::new([serial; 3])) }
    }

    /// `None` unless the item is whole, and of this life.
    pub fn identify(&self, item: &Tracked) -> Option<usize> {
        let (page, id) =
            item.place().filter(|&(page, _)| std::ptr::eq(page, self.page()) && item.is_current(page))?;
        // One that has been dropped has no memory left to read, and the judge will say so.
        (page.copies(id) <= 0 || item.heap.as_deref() == Some(&[item.serial; 3])).then_some(id)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.page().is_taken.store(false, SeqCst);
    }
}

impl Page {
    pub fn begin_life(&self) {
        self.life.fetch_add(1, SeqCst);
        self.ticks.store(0, SeqCst);
    }

    /// A call that reads another's tick as it begins has that whole call behind it.
    pub fn now(&self) -> u32 {
        self.ticks.load(SeqCst)
    }

    pub fn tick(&self) -> u32 {
        self.ticks.fetch_add(1, SeqCst) + 1
    }

    pub fn copies(&self, id: usize) -> i32 {
        self.items[id].0.load(SeqCst)
    }

    pub fn dropped_at(&self, id: usize) -> u32 {
        self.items[id].1.load(SeqCst)
    }

    pub fn take_stray_drop(&self) -> bool {
        self.stray_drop.swap(false, SeqCst)
    }
}

/// The default is no item, and is not counted.
#[derive(Debug, Default)]
pub struct Tracked {
    serial: u64,
    seal: u64,
    heap: Option<Box<[u64; 3]>>,
}

fn seal(serial: u64) -> u64 {
    (serial ^ 0x5ea1).wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1
}

impl Tracked {
    /// Stands for a token, which has nothing to drop.
    pub fn bare(token: u32) -> Tracked {
        Tracked { serial: token.into(), seal: 0, heap: None }
    }

    pub fn token(&self) -> u32 {
        self.serial as u32
    }

    fn place(&self) -> Option<(&'static Page, usize)> {
        let (page, id) = (self.serial / MOST_ITEMS as u64 % PAGES as u64, self.serial % MOST_ITEMS as u64);
        (self.seal == seal(self.serial)).then(|| (&BOOK[page as usize], id as usize))
    }

    fn is_current(&self, page: &Page) -> bool {
        self.serial / (MOST_ITEMS * PAGES) as u64 == page.life.load(SeqCst)
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Tracked {
        let place = self.place().filter(|&(page, _)| self.is_current(page));
        let heap = place
            .filter(|&(page, id)| page.items[id].0.fetch_add(1, SeqCst) > 0)
            .and_then(|_| self.heap.clone());
        Tracked { heap, ..*self }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        match self.place() {
            Some((page, _)) if !self.is_current(page) => page.stray_drop.store(true, SeqCst),
            Some((page, id)) => {
                page.items[id].1.store(page.now(), SeqCst);
                if page.items[id].0.fetch_sub(1, SeqCst) > 0 {
                    return;
                }
            }
            None => {}
        }
        // It has been freed already, or never was allocated.
        std::mem::forget(self.heap.take());
    }
}

impl Sealed for Tracked {}
impl Item for Tracked {}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a bitwise copy would be, which safe code cannot make.
    fn forged(item: &Tracked) -> Tracked {
        Tracked { heap: item.heap.clone(), ..*item }
    }

    #[test]
    fn a_clone_is_counted_and_a_second_drop_shows_in_this_life_or_the_next() {
        let lease = Lease::take().unwrap();
        let page = lease.page();
        page.begin_life();
        let item = lease.item(7);
        let (clone, twin, late) = (item.clone(), forged(&item), forged(&item));
        assert_eq!((lease.identify(&clone), page.copies(7)), (Some(7), 2));
        drop((item, clone, twin, Tracked::default()));
        assert_eq!(page.copies(7), -1);
        page.begin_life();
        assert_eq!(lease.identify(&late), None);
        drop(late);
        assert!(page.take_stray_drop());
    }
}
