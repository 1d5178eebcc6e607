//! `croupier strategies` lists the queues, and the waits that each can use.

use anyhow::Result;
use croupier_core::{catalog::Catalog, text::paragraph};
use unicode_width::UnicodeWidthStr;

use super::Exit;
use crate::console::Console;

pub fn run(catalog: &Catalog, console: &dyn Console) -> Result<Exit> {
    let mut blocks = Vec::new();
    for queue in &catalog.queues {
        let unknown = ("plugged in", "its progress guarantee is not known here");
        let (summary, progress) = queue.about.map_or(unknown, |about| (about.summary, about.progress));
        let mut block = paragraph("", &format!("{}: {summary}", queue.name));
        block += &paragraph("  progress: ", progress);
        for strategy in catalog.strategies_of(&queue.name) {
            let padding = " ".repeat(22usize.saturating_sub(strategy.name.width()));
            block += &paragraph("  ", &format!("{}{padding} {}", strategy.name, strategy.wait.about()));
        }
        blocks.push(block);
    }
    console.print(&blocks.join("\n"))?;
    Ok(Exit::Success)
}
