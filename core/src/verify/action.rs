//! Tells a line that may record play from a banner or a remark.

use super::{
    ranks::rank,
    tokenizer::{Tokenizer, only_numbers},
};

/// Whether a line that neither reader recognises might record play. If so, it must not be skipped as a banner
/// or a remark.
pub fn looks_like_action(line: &str) -> bool {
    const OPENINGS: [&str; 9] =
        ["win ", "draws", "discard", "dealer", "the dealer", "deck", "winner", "final score", "hand "];
    const VERBS: [&str; 12] =
        ["draw", "drew", "discard", "deal", "pop", "push", "insert", "score", "hand", "win", "won", "queue"];
    let mut tokenizer = Tokenizer::default();
    let (shape, numbers) = tokenizer.split(line);
    let is_verb = |word: &str| {
        let is_ending = |ending| matches!(ending, "" | "s" | "d" | "ed" | "es" | "t" | "ing" | "ped" | "n");
        VERBS.iter().any(|verb| word.strip_prefix(verb).is_some_and(is_ending))
    };
    // A date or a time is only numbers too.
    let is_list = only_numbers(shape) && !line.contains(['-', '/', ':', '.']);
    let is_rank = |word: &str| word != "a" && word != "t" && rank(word).is_some();
    let names_card = shape.split(' ').skip_while(|word| !is_verb(word)).any(is_rank);
    let mut word_pairs = shape.split(' ').zip(shape.split(' ').skip(1));
    let names_player_in_words = word_pairs.any(|(word, next)| word == "player" && is_rank(next));
    names_card
        || names_player_in_words
        || shape.starts_with("p # ")
        || shape.contains("thread #")
        || shape.contains("player #")
        || matches!(shape, "thread" | "player")
        || OPENINGS.iter().any(|opening| shape.starts_with(opening))
        || !numbers.is_empty() && (is_list || shape.split(' ').any(is_verb))
}
