use anyhow::Result;

use super::{Exit, terminal};
use crate::catalog::Catalog;

pub fn run(catalog: &Catalog) -> Result<Exit> {
    let lines =
        catalog.strategies.iter().map(|strategy| format!("{:16} {}\n", strategy.name, strategy.about_wait));
    terminal::print(&lines.collect::<String>())?;
    Ok(Exit::Success)
}
