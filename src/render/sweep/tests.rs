//! What every form says of loads, rates and stand-ins.

use crate::{
    render::Format,
    report::{
        Report,
        made_up::{cell, described, paced, stream, with_stand_in},
    },
};

fn shown(report: &Report, format: Format) -> String {
    crate::render::export(report, format, None).unwrap()
}

/// A rated case, and one without a rate whose winner is unfair and took turns.
fn mixed() -> Report {
    let mut hog = cell(croupier_core::workload::Case { n: 2, ..stream(None) }, "flume/recv", &[9.0; 6]);
    for trial in &mut hog.trials {
        trial.moves_by_player = vec![trial.moves, 0];
        trial.uncontended = Some(0.9);
    }
    let baseline = cell(hog.case, "mutex/condvar", &[1.0; 6]);
    described(vec![hog, baseline, paced("flume/recv", 50, 1.0), paced("mutex/condvar", 100, 0.25)])
}

#[test]
fn under_a_rate_the_table_leads_with_tail_and_cpu() {
    let table = shown(&mixed(), Format::Table);
    let rows = table.lines().filter(|line| line.starts_with("  flume"));
    let rows: Vec<_> = rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[0], "flume/recv - 0.50x lower - 1.00 4.00x higher 200k - 1.00");
    assert!(
        rows[1].starts_with("flume/recv 9.00M 9.00x") && table.contains("\n    threads took turns"),
        "{table}"
    );
    assert!(table.lines().all(|line| line.len() <= croupier_core::text::WIDTH), "{table}");
}

#[test]
fn where_there_is_room_a_case_with_no_rate_shows_its_cpu_verdict() {
    for format in [Format::Markdown, Format::Html] {
        assert!(shown(&mixed(), format).contains("0.11-0.11"));
    }
}

#[test]
fn the_page_explains_itself_in_the_words_of_its_workload() {
    let page = shown(&mixed(), Format::Html);
    for words in
        ["Senders put items", "items a second", "all about flume", "is unfair", "involves no contention"]
    {
        assert!(page.contains(words), "{words}");
    }
    assert!(page.find("<h2>Tail and CPU").unwrap() < page.find("<h2>Speed").unwrap());
    assert_eq!(["player", "numbers", "dealt"].map(|word| page.contains(word)), [false; 3]);
}

#[test]
fn each_form_says_once_who_sits_out_and_who_stands_in() {
    let report = with_stand_in(6.0);
    for format in [Format::Table, Format::Markdown, Format::Html] {
        let text = shown(&report, format);
        assert_eq!(["it is shy", "std/recv stands in"].map(|words| text.matches(words).count()), [1, 1]);
    }
    assert!(shown(&report, Format::Csv).lines().last().unwrap().contains(",flume/recv,std/recv,"));
}

#[test]
fn new_csv_columns_follow_the_old() {
    let text = shown(&mixed(), Format::Csv);
    let from_new = |line: usize| text.lines().nth(line).unwrap().split(',').skip(57).collect::<Vec<_>>();
    let names = [
        "end_to_end_max_ns",
        "longest_wait_ns",
        "senders",
        "capacity",
        "payload",
        "burst",
        "busy",
        "cpu_verdict",
    ];
    assert_eq!(from_new(0)[..8], names);
    assert_eq!(from_new(3)[..8], ["", "", "8", "1024", "", "", "0", "higher"]);
}

#[test]
fn where_the_answer_differs_by_case_a_grid_shows_it_and_no_sentence_is_long() {
    let at = |n, t, flume| {
        let case = croupier_core::workload::Case { n, t, ..stream(None) };
        [cell(case, "flume/recv", &[flume; 6]), cell(case, "std/recv", &[2.0; 6])]
    };
    let report = described([at(1, 100, 4.0), at(2, 100, 1.0), at(1, 900, 4.0), at(2, 900, 4.0)].concat());
    let markdown = shown(&report, Format::Markdown);
    let grid = "| N=1 | flume/recv | flume/recv |\n| N=2 | std/recv | flume/recv |\n";
    assert!(
        markdown.starts_with("## Findings\n\n**Use flume/recv in 3 of the 4 cases")
            && markdown.contains(grid),
        "{markdown}"
    );
    for text in [markdown, shown(&mixed(), Format::Markdown)] {
        let mut sentences =
            text.lines().filter(|line| !line.starts_with('|')).flat_map(|line| line.split(". "));
        assert_eq!(
            sentences.find(|sentence| sentence.trim_start_matches("- ").split(' ').count() > 25),
            None
        );
    }
}

#[test]
fn a_failed_cell_has_one_line_in_the_table_and_its_story_once_below() {
    let broken = |n| {
        let mut cell = cell(croupier_core::workload::Case { n, ..stream(None) }, "mine/spin", &[]);
        cell.fail(crate::report::Status::FailedAudit, "an item is lost. sender 1: send(item 1)".into());
        cell.story = ["fault: an item is lost", "sender 1", "  send(item 1)"].map(String::from).into();
        cell
    };
    let text = shown(&described(vec![broken(1), broken(2)]), Format::Table);
    let story = "mine/spin failed the check for bugs in 2 rows\n  fault: an item is lost\n  sender 1\n    send(item 1)\n";
    assert!(text.contains(story) && text.matches("is lost").count() == 1, "{text}");
}
