//! A sweep's CSV has a row for each cell, with units in the header and nothing rounded.

use anyhow::Result;
use croupier_core::{measure::Metric, workload::Case};

use crate::{
    render::{
        figures::{exact, push_exact_interval},
        table::{Fields, Table},
    },
    report::{Cell, Report, search::Probe},
};

/// The first release had this many histograms. The columns of later ones come further right.
const FIRST_METRICS: usize = 6;
const LATER_METRICS: usize = 2;

pub fn render(report: &Report) -> Result<String> {
    let mut table = Table::new(fields(report, &Cell::blank(report.plan.game)).columns);
    for cell in &report.cells {
        table.push(fields(report, cell).values);
    }
    table.to_csv()
}

/// Scripts count columns, so a new one goes at the end.
fn fields(report: &Report, cell: &Cell) -> Fields {
    let Case {
        game,
        n,
        t,
        work,
        rate,
        pin,
        tables,
        senders,
        capacity,
        payload,
        burst,
        busy,
        batch,
        flush,
        send_work,
        when_full,
        ends,
        runtime_threads,
    } = cell.case;
    let (first_metrics, later_metrics) = Metric::ALL.split_at(FIRST_METRICS);
    let (later_metrics, latest_metrics) = later_metrics.split_at(LATER_METRICS);
    let mut row = Fields::default();
    row.text("game", &game.to_string());
    row.number("n", n.to_string());
    row.number("t", t.to_string());
    row.text("work", &work.to_string());
    row.number("rate_per_second", exact(rate));
    row.text("pin", &pin.to_string());
    row.number("tables", tables.to_string());
    row.text("strategy", &cell.strategy);
    row.text("baseline", report.baseline_in(&cell.case));
    row.number("host", cell.host.to_string());
    row.text("status", cell.status.name());
    row.text("reason", cell.reason.as_deref().unwrap_or_default());
    row.text("labels", &cell.labels.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "));
    row.number("trials", cell.trials.len().to_string());
    row.text("verdict", cell.vs_baseline.map_or("", |ratio| ratio.verdict.name()));
    row.number("fairness", exact(cell.fairness));
    row.number("cpu_ns_per_move", exact(cell.cpu_ns_per_move()));
    row.number("context_switches_per_move", exact(cell.switches_per_move()));
    row.number("failed_polls_per_move", exact(cell.failed_polls_per_move()));
    push_exact_interval(&mut row, "moves_per_second", cell.moves_per_second);
    push_exact_interval(&mut row, "numbers_per_second", cell.numbers_per_second);
    push_exact_interval(&mut row, "ratio_to_baseline", cell.vs_baseline.map(|ratio| ratio.times));
    push_latencies(&mut row, cell, first_metrics);
    row.number("longest_wait_ns", exact(cell.longest_wait_ns()));
    row.number("senders", exact(senders));
    let capacity = capacity.map(|room| room.map_or("unbounded".into(), |room| room.to_string()));
    row.number("capacity", capacity.unwrap_or_default());
    row.text("payload", &exact(payload));
    row.number("burst", exact(burst));
    row.number("busy", busy.to_string());
    for (name, ratio) in [("cpu", cell.cpu_vs_baseline), ("tail", cell.tail_vs_baseline)] {
        row.text(&format!("{name}_verdict"), ratio.map_or("", |ratio| ratio.verdict.name()));
        push_exact_interval(&mut row, &format!("{name}_ratio_to_baseline"), ratio.map(|ratio| ratio.times));
    }
    row.number("cores_in_use", exact(cell.cores_busy()));
    push_latencies(&mut row, cell, later_metrics);
    let time = cell.time_shares();
    let tail = cell.why.as_ref().and_then(|why| why.tail);
    for (name, share) in [
        ("time_user", time.and_then(|time| time.user)),
        ("time_kernel", time.and_then(|time| time.kernel)),
        ("time_ready", time.map(|time| time.ready)),
        ("time_asleep", time.map(|time| time.asleep)),
        ("tail_on_core", tail.map(|tail| tail.on_core)),
        ("tail_descheduled", tail.map(|tail| tail.descheduled)),
        ("tail_slept", tail.map(|tail| tail.slept)),
    ] {
        row.number(&format!("{name}_share"), exact(share));
    }
    row.number("sleeps_per_move", exact(cell.sleeps_per_move()));
    row.number("batch", batch.to_string());
    row.text("flush", &flush.to_string());
    row.number("mean_batch", exact(cell.mean_batch()));
    row.text(
        "probe",
        report
            .plan
            .p99_ns
            .and_then(|target_ns| Probe::of(cell, target_ns))
            .map_or("", |probe| probe.outcome()),
    );
    row.text("send_work", &send_work.to_string());
    row.text("when_full", &when_full.to_string());
    row.text("ends", &ends.to_string());
    row.number("runtime_threads", exact(runtime_threads));
    row.number("dropped_share", exact(cell.lost_share()));
    row.number("memory_empty_bytes", exact(cell.memory.map(|memory| memory.empty_bytes)));
    row.number("memory_peak_bytes", exact(cell.memory.map(|memory| memory.peak_bytes)));
    row.number("memory_kept_bytes", exact(cell.memory.map(|memory| memory.kept_bytes)));
    row.number("memory_peak_len", exact(cell.memory.map(|memory| memory.peak_len)));
    push_latencies(&mut row, cell, latest_metrics);
    row
}

fn push_latencies(row: &mut Fields, cell: &Cell, metrics: &[Metric]) {
    for &metric in metrics {
        let latency = cell.latency(metric);
        for (figure, value) in [
            ("samples", latency.map(|latency| latency.samples)),
            ("p50_ns", latency.and_then(|latency| latency.p50)),
            ("p99_ns", latency.and_then(|latency| latency.p99)),
            ("p999_ns", latency.and_then(|latency| latency.p999)),
            ("max_ns", latency.and_then(|latency| latency.max)),
        ] {
            row.number(&format!("{}_{figure}", metric.name()), exact(value));
        }
    }
}
