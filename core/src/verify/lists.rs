//! Prints lists in messages, cut short so that a huge log cannot make a huge message.

use std::fmt;

/// Counts every item pushed, but keeps only the first 16 to print.
#[derive(Default)]
pub struct TruncatedList {
    shown: Vec<String>,
    pub count: u64,
}

impl TruncatedList {
    /// Whether the item at `index` equals `item`. `None` if that item was not kept.
    pub fn is_at(&self, index: usize, item: impl ToString) -> Option<bool> {
        Some(*self.shown.get(index)? == item.to_string())
    }

    pub fn push(&mut self, item: impl ToString) {
        self.count += 1;
        if self.shown.len() < 16 {
            self.shown.push(item.to_string());
        }
    }
}

impl fmt::Display for TruncatedList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ellipsis = if self.count > self.shown.len() as u64 { ", ..." } else { "" };
        write!(f, "{}{ellipsis}", self.shown.join(", "))
    }
}

/// Joins up to 64 values with spaces.
pub fn spaced<'a>(values: impl IntoIterator<Item = &'a i64>) -> String {
    values.into_iter().take(64).map(i64::to_string).collect::<Vec<_>>().join(" ")
}
