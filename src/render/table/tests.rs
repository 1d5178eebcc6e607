//! These tests give each writer the same small table.

use super::*;

fn grouped() -> Table {
    let columns = vec![Column::text("name"), Column::number("fair-\nness"), Column::word("tail\nverdict")];
    let mut table = Table::grouped_by("case", columns);
    table.start_group("N=2".into());
    table.push(vec!["李".into(), "-1.5".into(), "lower".into()]);
    table.push_with_note(vec!["=<a>|b".into(), "2".into(), "higher".into()], Some("slow, \x1b".into()));
    table
}

#[test]
fn text_is_aligned_by_its_width_on_screen() {
    let lines = [
        "          fair-     tail",
        "name       ness  verdict",
        "N=2",
        "  李       -1.5    lower",
        "  =<a>|b      2   higher",
        "    slow, \\u{1b}",
    ];
    assert_eq!(grouped().to_text().lines().collect::<Vec<_>>(), lines);
}

#[test]
fn text_has_no_line_for_blank_headings_and_gives_a_long_name_its_own() {
    let mut table = Table::new(vec![Column::text(""), Column::number("")]);
    assert_eq!(table.to_text(), "");
    table.push(vec!["q".repeat(99), "12".into()]);
    assert_eq!(table.to_text(), format!("{}\n{:>100}\n", "q".repeat(99), 12));
}

#[test]
fn markdown_puts_titles_and_notes_in_columns() {
    let lines = [
        "| case | name | fairness | tail verdict | notes |",
        "|---|---|--:|--:|---|",
        r"| N=2 | 李 | \-1.5 | lower |  |",
        r"| N=2 | =\<a\>\|b | 2 | higher | slow, \\u{1b} |",
    ];
    assert_eq!(grouped().to_markdown().lines().collect::<Vec<_>>(), lines);
}

#[test]
fn csv_guards_text_that_looks_like_a_formula_but_not_a_negative_number() {
    let lines = [
        "case,name,fairness,tail verdict,notes",
        "N=2,李,-1.5,lower,",
        r#"N=2,'=<a>|b,2,higher,"slow, \u{1b}""#,
    ];
    assert_eq!(grouped().to_csv().unwrap().lines().collect::<Vec<_>>(), lines);
}

#[test]
fn html_spans_titles_and_notes_across_the_columns() {
    let html = grouped().to_html().into_string();
    for part in [
        "<th>fairness</th>",
        r#"<th class="case" colspan="3">N=2</th>"#,
        r#"<td class="text">=&lt;a&gt;|b</td>"#,
        r#"<td class="remark" colspan="3">slow, "#,
    ] {
        assert!(html.contains(part), "{part} is not in {html}");
    }
}
