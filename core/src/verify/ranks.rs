//! The words for a card's rank.

/// The rank that a word such as `jack` or `q` names.
pub fn rank(word: &str) -> Option<i64> {
    Some(match word {
        "a" | "ace" | "one" => 1,
        "two" | "deuce" => 2,
        "three" => 3,
        "four" => 4,
        "five" => 5,
        "six" => 6,
        "seven" => 7,
        "eight" => 8,
        "nine" => 9,
        "t" | "ten" => 10,
        "j" | "jack" => 11,
        "q" | "queen" => 12,
        "k" | "king" => 13,
        _ => return None,
    })
}
