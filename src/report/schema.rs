//! Tests the report's types against the published schema, and against reports that earlier releases saved.

use std::{fs, sync::atomic::AtomicBool};

use croupier_core::{catalog::Catalog, measure::Host, worker::Workers};
use serde_json::Value;

use super::{Cell, Report, SavedReport, made_up, read};
use crate::{report::Plan, sweep};

const SCHEMA: &str = "docs/report.schema.json";
// Never regenerate these three: every release must open what earlier ones saved.
const VERSION_1: &str = "tests/fixtures/report-v1.json";
const STREAM_VERSION_1: &str = "tests/fixtures/stream-v1.json";
const DUEL_VERSION_1: &str = "tests/fixtures/duel-v1.json";

fn schema() -> Value {
    schemars::schema_for!(Report).to_value()
}

fn json_in(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn open(path: &str) -> SavedReport {
    read(fs::File::open(path).unwrap(), 0).unwrap()
}

#[test]
fn the_published_schema_is_current() {
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(SCHEMA, format!("{:#}\n", schema())).unwrap();
    }
    let published = json_in(SCHEMA);
    assert!(published == schema(), "run UPDATE_SCHEMA=1 cargo test schema");
}

#[test]
fn real_reports_satisfy_the_schema_and_a_wrong_one_does_not() {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("urn:report", schema()).unwrap();
    let index = compiler.compile("urn:report", &mut schemas).unwrap();
    let mut fresh =
        Report::new(Plan { trials: 1, rate: vec![None, Some(1_000_000)], ..made_up::plan() }, Host::detect());
    fresh.lay_out().unwrap();
    sweep::run(
        &mut fresh,
        &mut sweep::CellRunner::new(Workers::in_process(&Catalog::built_in(), &AtomicBool::new(false))),
        None,
        &mut |_, _| (),
    );
    let mut fresh = serde_json::to_value(fresh).unwrap();
    for report in [&json_in(VERSION_1), &json_in(STREAM_VERSION_1), &fresh] {
        schemas.validate(report, index).unwrap();
    }
    fresh["cells"][3]["status"] = "fine".into();
    assert!(schemas.validate(&fresh, index).is_err());
}

/// Whether `now` has everything that `then` had. A later release may add fields.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, then)| now.get(name).is_some_and(|now| holds(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        // The last digit of a logarithm depends on the platform.
        (Value::Number(now), Value::Number(then)) if then.is_f64() => {
            now == then || (now.as_f64().unwrap() / then.as_f64().unwrap() - 1.0).abs() < 1e-12
        }
        _ => now == then,
    }
}

#[test]
fn a_version_1_report_opens_whole_and_its_summaries_follow_from_its_trials() {
    for path in [VERSION_1, STREAM_VERSION_1] {
        let mut report = open(path).sweep().unwrap();
        assert!(holds(&serde_json::to_value(&report).unwrap(), &json_in(path)), "{path}");
        report.cells.iter_mut().for_each(Cell::clear_summaries);
        report.summarise();
        assert!(holds(&serde_json::to_value(&report.cells).unwrap(), &json_in(path)["cells"]), "{path}");
    }
}

/// Opening a duel works out its summaries again, so this checks those too.
#[test]
fn a_version_1_duel_opens_whole() {
    let SavedReport::Duel(duel) = open(DUEL_VERSION_1) else { panic!("it opened as a sweep") };
    assert_eq!(duel.cells.len(), 3);
    assert!(holds(&serde_json::to_value(&duel).unwrap(), &json_in(DUEL_VERSION_1)));
}
