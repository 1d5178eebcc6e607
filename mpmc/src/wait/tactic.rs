//! How a thread learns whether a way of waiting pays.

/// Something that is tried less and less often while it fails.
#[derive(Clone, Copy)]
pub struct Tactic {
    doubt: u8,
    /// The waits still to go by without it.
    resting: u16,
}

impl Tactic {
    pub const TRUSTED: Tactic = Tactic { doubt: 0, resting: 0 };
    const MUCH_DOUBT: u8 = 6;
    const MOST_DOUBT: u8 = 9;

    pub fn is_due(&mut self) -> bool {
        let is_due = self.resting == 0;
        self.resting = self.resting.saturating_sub(1);
        is_due
    }

    pub fn keeps_failing(&self) -> bool {
        self.doubt >= Tactic::MUCH_DOUBT
    }

    pub fn paid(&mut self) {
        self.doubt = self.doubt.saturating_sub(1);
    }

    pub fn failed(&mut self, weight: u8) {
        self.doubt = Tactic::MOST_DOUBT.min(self.doubt + weight);
        self.resting = (1 << self.doubt) / 4;
    }
}
