//! A duel's result is a headline, a table and some notes. This module puts them together in each format.

mod sentences;
mod tables;

use anyhow::{Result, bail};
use croupier_core::text::paragraph;
use maud::html;
use sentences::notes;

use super::{Format, html::document, markdown};
use crate::report::duel::Duel;

pub use sentences::headline;

pub fn export(duel: &Duel, format: Format) -> Result<String> {
    Ok(match format {
        Format::Table => as_text(duel),
        Format::Markdown => as_markdown(duel),
        Format::Html => as_page(duel),
        Format::Csv => tables::unrounded(duel).to_csv()?,
        Format::Hlog | Format::Github => {
            bail!("a duel's report has no such form; use table, markdown, html or csv")
        }
    })
}

fn as_text(duel: &Duel) -> String {
    let notes: String = notes(duel).iter().map(|note| paragraph("- ", note)).collect();
    format!("{}\n{notes}\n{}", tables::narrow(duel).to_text(), paragraph("", &headline(duel)))
}

fn as_markdown(duel: &Duel) -> String {
    let headline = markdown::escaped(&headline(duel));
    format!("**{headline}**\n\n{}\n{}", tables::wide(duel).to_markdown(), markdown::bullets(&notes(duel)))
}

fn as_page(duel: &Duel) -> String {
    let body = html! {
        p { strong { (headline(duel)) } }
        (tables::wide(duel).to_html())
        ul { @for note in notes(duel) { li { (note) } } }
    };
    document("croupier duel", "", body)
}
