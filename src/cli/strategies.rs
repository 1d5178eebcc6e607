//! `croupier strategies` lists the queues, and the waits that each can use.

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::{Exit, terminal};
use crate::{catalog::Catalog, text::paragraph};

pub fn run(catalog: &Catalog) -> Result<Exit> {
    let mut blocks = Vec::new();
    for queue in &catalog.queues {
        let unknown = ("plugged in", "its progress guarantee is not known here");
        let (trade, progress) = queue.about.map_or(unknown, |about| (about.trade, about.progress));
        let mut block = paragraph("", &format!("{}: {trade}", queue.name));
        block += &paragraph("  progress: ", progress);
        for strategy in catalog.strategies_of(&queue.name) {
            let padding = " ".repeat(22usize.saturating_sub(strategy.name.width()));
            block += &paragraph("  ", &format!("{}{padding} {}", strategy.name, strategy.wait.about()));
        }
        blocks.push(block);
    }
    terminal::print(&blocks.join("\n"))?;
    Ok(Exit::Success)
}
