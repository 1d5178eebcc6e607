//! Runs of items, as a lane's ends are given them and give them back. A workload sees only the
//! items' tokens, so it is compiled once whatever their type.

use crate::{
    adapter::Payload,
    clock::{Clock, work_if_any},
    measure::MoveCounter,
};

/// The bit of a token that asks for the time of its receipt.
pub const MARK: u32 = 1;

/// Items to send, whose tokens rise by `step` from `first`. There is at least one.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: u32,
    pub step: u32,
    pub len: u32,
    /// The size of each item.
    pub bytes: u32,
    /// Busy work that goes into building each item.
    pub work_ns: u64,
}

impl Run {
    pub fn of_one(token: u32, bytes: u32) -> Run {
        Run { first: token, step: 0, len: 1, bytes, work_ns: 0 }
    }

    /// Takes `count` items off the front.
    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.first = self.first.wrapping_add(self.step.wrapping_mul(count));
        self.len -= count;
    }

    /// The whole run, or `singly` a run for each item.
    pub fn parts(self, singly: bool) -> impl Iterator<Item = Run> {
        let (parts, len) = if singly { (self.len, 1) } else { (1, self.len) };
        (0..parts).map(move |part| Run {
            first: self.first.wrapping_add(self.step.wrapping_mul(part)),
            len,
            ..self
        })
    }

    #[inline(always)]
    pub fn build<T: Payload>(&self) -> T {
        work_if_any(self.work_ns);
        T::write(self.first, self.bytes as usize)
    }

    /// The first item: the one that is `prepared`, if there is one.
    #[inline(always)]
    pub fn first_item<T: Payload>(&self, prepared: &mut Option<T>) -> T {
        prepared.take().unwrap_or_else(|| self.build())
    }

    /// Takes the first item off, and builds the next if there is one.
    #[inline(always)]
    pub fn next_item<T: Payload>(&mut self) -> Option<T> {
        self.skip(1);
        (self.len > 0).then(|| self.build())
    }
}

/// Where a receiving end leaves the tokens of one run. It checks each item's bytes, and frees it.
pub struct Inbox<'a> {
    tokens: [u32; Inbox::LONGEST_RUN],
    len: usize,
    /// The tokens of a batch call, which may be too many for `tokens`.
    batch: Vec<u32>,
    /// The most that this run may have, and the most that a batch call may give.
    most: usize,
    most_of_a_batch: usize,
    /// There is no more to be had for this batch without waiting.
    pub is_dry: bool,
    /// `MARK` if the next item is to be timed whatever its token, and otherwise 0.
    forced_mark: u32,
    bytes: usize,
    /// Busy work that is done on each item as it is accepted.
    pub work_ns: u64,
    clock: Clock,
    /// Shows the supervisor this thread's receipts, of which `earlier` came before this run.
    counter: &'a MoveCounter,
    earlier: u64,
    /// When the last item was received, if it was marked or timed.
    pub received_ns: u64,
    /// The last item's bytes were not as they had been written.
    pub is_corrupt: bool,
}

impl<'a> Inbox<'a> {
    pub const LONGEST_RUN: usize = 256;

    /// For items of this many `bytes`.
    pub fn new(bytes: usize, clock: Clock, counter: &'a MoveCounter) -> Inbox<'a> {
        Inbox {
            tokens: [0; Inbox::LONGEST_RUN],
            len: 0,
            batch: Vec::new(),
            most: Inbox::LONGEST_RUN,
            most_of_a_batch: 0,
            is_dry: false,
            forced_mark: 0,
            bytes,
            work_ns: 0,
            clock,
            counter,
            earlier: 0,
            received_ns: 0,
            is_corrupt: false,
        }
    }

    #[inline]
    pub fn tokens(&self) -> &[u32] {
        if self.batch.is_empty() { &self.tokens[..self.len] } else { &self.batch }
    }

    /// Makes way for a new run, with no limit but the longest.
    #[inline]
    pub fn clear(&mut self) {
        self.earlier += std::mem::take(&mut self.len) as u64;
        self.most = Inbox::LONGEST_RUN;
        self.forced_mark = 0;
        self.batch.clear();
    }

    /// Keeps the coming batch call, or run, to `most` items.
    pub fn limit_batch(&mut self, most: usize) {
        self.most_of_a_batch = most;
        self.limit(most as u64);
    }

    pub fn batch_limit(&self) -> usize {
        self.most_of_a_batch
    }

    /// Takes all that a batch call gave, and ends the run. If an item is corrupt, its token comes last.
    #[inline(never)]
    pub fn accept_all(&mut self, items: &mut Vec<impl Payload>) {
        self.is_dry = true;
        if self.forced_mark != 0 || items.iter().any(|item| item.token() & MARK != 0) {
            self.received_ns = read(self.clock);
        }
        for item in items.drain(..) {
            self.batch.push(item.token());
            if !item.is_whole(self.bytes) {
                self.is_corrupt = true;
                break;
            }
        }
        self.end(self.batch.len());
    }

    /// Keeps the coming run to `most` items, which is at least one.
    #[inline]
    pub fn limit(&mut self, most: u64) {
        self.most = most.min(self.most as u64) as usize;
    }

    /// Treats the next item as if it were marked.
    #[inline]
    pub fn time_next(&mut self) {
        self.forced_mark = MARK;
    }

    pub fn is_timed(&self) -> bool {
        self.forced_mark != 0
    }

    /// Takes an item, and counts it in `len`, which the caller keeps so that it can stay in a register.
    /// Tells whether the run may go on. It ends at an item that is marked or corrupt.
    #[inline(always)]
    pub fn accept(&mut self, item: impl Payload, len: &mut usize) -> bool {
        let token = item.token();
        self.tokens[*len % Inbox::LONGEST_RUN] = token;
        *len += 1;
        let is_marked = (token | self.forced_mark) & MARK != 0;
        if is_marked {
            self.received_ns = read(self.clock);
        }
        if !item.is_whole(self.bytes) {
            self.is_corrupt = true;
            return false;
        }
        work_if_any(self.work_ns);
        !is_marked && *len < self.most
    }

    /// Shows the supervisor the `len` items so far. An end that may wait in the middle of a run calls
    /// this for each, or the thread would seem to stand still.
    #[inline(always)]
    pub fn show(&self, len: usize) {
        self.counter.set_moves(self.earlier + len as u64);
    }

    /// Ends the run at `len` items. Tells whether it has any.
    #[inline(always)]
    pub fn end(&mut self, len: usize) -> bool {
        self.len = len;
        self.show(len);
        len > 0
    }
}

/// Keeps the clock's code out of each copy of the loop.
#[cold]
#[inline(never)]
fn read(clock: Clock) -> u64 {
    clock.now()
}
