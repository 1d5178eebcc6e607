use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use super::{Exit, terminal};
use crate::{catalog::Catalog, render::paragraph, spec::queue_of};

pub fn run(catalog: &Catalog) -> Result<Exit> {
    let mut blocks = Vec::new();
    for queue in &catalog.queues {
        let mut block = paragraph("", &format!("{}: {}", queue.name, queue.trade));
        block += &paragraph("  progress: ", queue.progress);
        for strategy in catalog.strategies.iter().filter(|strategy| queue_of(&strategy.name) == queue.name) {
            let padding = " ".repeat(22usize.saturating_sub(strategy.name.width()));
            block += &paragraph("  ", &format!("{}{padding} {}", strategy.name, strategy.about_wait));
        }
        blocks.push(block);
    }
    terminal::print(&blocks.join("\n"))?;
    Ok(Exit::Success)
}
