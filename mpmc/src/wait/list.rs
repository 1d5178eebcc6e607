//! A waiting line: a doubly linked list in a vector, so that any entry leaves in constant time. The list owns its
//! entries, so a future that is forgotten leaves nothing dangling.

/// Names one entry of a list. It means nothing once that entry has left.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket(pub u64);

impl Ticket {
    /// No entry has it. It is the ticket of a scout that has not slept.
    pub const VOLUNTEER: Ticket = Ticket(1);
}

const NONE: u32 = u32::MAX;

pub struct List<V> {
    entries: Vec<Entry<V>>,
    oldest: u32,
    newest: u32,
    /// The first of the unused entries, which are linked by `newer`.
    unused: u32,
}

struct Entry<V> {
    value: Option<V>,
    /// How often the entry has been used, which a ticket must match.
    uses: u32,
    older: u32,
    newer: u32,
}

impl<V> List<V> {
    /// `room` values can come without an allocation.
    #[inline]
    pub fn new(room: usize) -> List<V> {
        List { entries: Vec::with_capacity(room), oldest: NONE, newest: NONE, unused: NONE }
    }

    pub fn is_empty(&self) -> bool {
        self.oldest == NONE
    }

    /// The oldest comes first.
    pub fn iter(&self) -> impl Iterator<Item = (Ticket, &V)> {
        let at = |place: u32| Some((place, self.entries.get(place as usize)?));
        std::iter::successors(at(self.oldest), move |(_, entry)| at(entry.newer))
            .filter_map(|(place, entry)| Some((ticket(place, entry.uses), entry.value.as_ref()?)))
    }

    pub fn get_mut(&mut self, Ticket(ticket): Ticket) -> Option<&mut V> {
        let entry = self.entries.get_mut(ticket as u32 as usize)?;
        entry.value.as_mut().filter(|_| u64::from(entry.uses) == ticket >> 32)
    }

    pub fn push(&mut self, value: V) -> Ticket {
        if self.unused == NONE {
            self.unused = self.entries.len() as u32;
            self.entries.push(Entry { value: None, uses: 0, older: NONE, newer: NONE });
        }
        let (place, older) = (self.unused, self.newest);
        let entry = &mut self.entries[place as usize];
        let uses = entry.uses.wrapping_add(1).max(1);
        self.unused = entry.newer;
        *entry = Entry { value: Some(value), uses, older, newer: NONE };
        *self.entries.get_mut(older as usize).map_or(&mut self.oldest, |older| &mut older.newer) = place;
        self.newest = place;
        ticket(place, uses)
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<V> {
        self.get_mut(ticket)?;
        let place = ticket.0 as u32;
        let entry = &mut self.entries[place as usize];
        let (value, older, newer) = (entry.value.take(), entry.older, entry.newer);
        entry.newer = std::mem::replace(&mut self.unused, place);
        *self.entries.get_mut(older as usize).map_or(&mut self.oldest, |older| &mut older.newer) = newer;
        *self.entries.get_mut(newer as usize).map_or(&mut self.newest, |newer| &mut newer.older) = older;
        value
    }

    pub fn pop(&mut self) -> Option<V> {
        let (oldest, _) = self.iter().next()?;
        self.remove(oldest)
    }
}

fn ticket(place: u32, uses: u32) -> Ticket {
    Ticket(u64::from(uses) << 32 | u64::from(place))
}
