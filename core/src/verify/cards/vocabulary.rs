//! Rewrites a card game's line in a small vocabulary: ranks become numbers, synonyms become one word, and
//! filler words go. Any other word stays, so that its line is not understood rather than misread.

use crate::verify::{
    ranks::rank,
    tokenizer::{Tokenizer, only_numbers},
};

/// A line in that vocabulary. `Player 2 has drawn a Jack of Spades` has the shape
/// `player # draw #`, and the numbers 2 and 11.
#[derive(Default)]
pub struct NormalisedLine {
    pub shape: String,
    pub numbers: Vec<i64>,
    /// A number of cards, as in `49 cards`. It is not among `numbers`.
    pub count: Option<i64>,
}

impl NormalisedLine {
    /// Replaces this line with `text`, reusing the buffers.
    pub fn read(&mut self, text: &str, tokenizer: &mut Tokenizer) {
        self.shape.clear();
        self.numbers.clear();
        self.count = None;
        let (shape, numbers) = tokenizer.split(text);
        let mut numbers = numbers.iter().copied();
        let mut words = shape.split(' ').peekable();
        let mut before = "";
        while let Some(word) = words.next() {
            let next = words.peek().copied().unwrap_or("");
            let number = match word {
                "#" => numbers.next(),
                "a" if self.is_article(next) => continue,
                "t" if matches!(before, "doesn" | "didn" | "don" | "isn") => continue,
                _ => rank(word),
            };
            let is_count = matches!(before, "size" | "count" | "length")
                || matches!(next, "card" | "cards" | "left" | "remaining") && !self.ends_with("player");
            match (number, canonical(word)) {
                (Some(_), _) if is_count && self.count.is_none() => self.count = number,
                (Some(number), _) => {
                    self.numbers.push(number);
                    self.push("#");
                }
                (None, "") => {}
                // Numbers before the subject are a timestamp or a line number, so they are dropped.
                (None, subject @ ("player" | "dealer")) if only_numbers(&self.shape) => {
                    self.shape.clear();
                    self.numbers.clear();
                    self.push(subject);
                }
                (None, word) => self.push(word),
            }
            before = word;
        }
    }

    /// Tells `draws a 7` and `deals a card` from `draws A` and `hand A 7`.
    fn is_article(&self, next: &str) -> bool {
        if next == "#" || rank(next).is_some() {
            ["draw", "discard", "deal"].iter().any(|verb| self.ends_with(verb))
        } else {
            !matches!(next, "" | "to" | "of" | "and" | "from" | "at") && !is_suit(next)
        }
    }

    fn ends_with(&self, word: &str) -> bool {
        self.shape.rsplit(' ').next() == Some(word)
    }

    fn push(&mut self, word: &str) {
        if !self.shape.is_empty() {
            self.shape.push(' ');
        }
        self.shape.push_str(word);
    }
}

fn is_suit(word: &str) -> bool {
    matches!(word, "s" | "h" | "d" | "c")
        || matches!(word.trim_end_matches('s'), "spade" | "heart" | "diamond" | "club")
}

/// The one word that stands for `word` and its synonyms. It is empty for a filler word.
fn canonical(word: &str) -> &str {
    match word {
        "p" => "player",
        "draws" | "drew" | "drawn" | "drawing" | "picks" | "picked" => "draw",
        "discards" | "discarded" | "discarding" => "discard",
        "deals" | "dealt" | "dealing" | "gives" => "deal",
        "shuffles" | "shuffled" | "shuffling" | "reshuffles" | "reshuffled" => "shuffle",
        "holds" | "holding" => "hand",
        "wins" | "won" | "winner" => "win",
        "loses" | "lost" | "loss" => "lose",
        "matches" | "matched" | "matching" | "pair" => "match",
        "exits" | "exited" | "exiting" | "leaves" | "leaving" => "exit",
        "completes" | "completed" | "finishes" | "finished" | "done" | "ends" | "ended" | "end" | "over" => {
            "complete"
        }
        "starts" | "started" | "starting" | "begins" | "begin" | "beginning" => "start",
        "waits" | "waiting" => "wait",
        "collects" | "collected" | "collecting" => "collect",
        "not" | "false" | "doesn" | "didn" | "don" | "isn" => "no",
        "true" => "yes",
        "the" | "an" | "and" | "of" | "in" | "is" | "are" | "was" | "has" | "have" | "been" | "does"
        | "did" | "do" | "it" | "its" | "his" | "her" | "their" | "this" | "now" | "card" | "cards"
        | "current" | "currently" | "new" | "up" | "at" | "random" | "randomly" | "found" | "finds"
        | "with" | "contains" | "contents" | "size" | "count" | "length" | "left" | "remaining" => "",
        _ if is_suit(word) => "",
        _ => word,
    }
}
