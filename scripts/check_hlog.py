"""Checks that the `hdrhistogram` package finds a report's percentiles in its hlog export.

Usage: check_hlog.py REPORT.json EXPORT.hlog
"""

import json
import sys
from pathlib import Path

from hdrh.histogram import HdrHistogram
from hdrh.log import HistogramLogReader

HOUR_NS = 3_600 * 10**9
METRICS = ["take", "put", "queued", "dealer", "handoff", "end_to_end", "send", "round_trip"]


def main(report_path: str, hlog_path: str) -> None:
    cells = json.loads(Path(report_path).read_text())["cells"]
    latencies = [cell["latency_ns"].get(metric) for cell in cells if cell["status"] == "ok" for metric in METRICS]
    reader = HistogramLogReader(hlog_path, HdrHistogram(1, HOUR_NS, 2))
    compared = 0
    for latency in (latency for latency in latencies if latency and latency["buckets"]):
        histogram = reader.get_next_interval_histogram()
        samples = latency["samples"]
        found = {"samples": histogram.get_total_count(), "max": histogram.get_max_value()}
        for name, one_in in [("p50", 2), ("p99", 100), ("p999", 1_000)]:
            if latency[name] is not None:
                # The package rounds a rank to the nearest sample and croupier rounds it up.
                found[name] = histogram.get_value_at_percentile(100 * (samples - samples // one_in) / samples)
        for name, value in found.items():
            if value != latency[name]:
                sys.exit(f"{histogram.get_tag()}: {name} is {value} in the hlog and {latency[name]} in the report")
        compared += len(found)
    if compared == 0 or reader.get_next_interval_histogram() is not None:
        sys.exit("the hlog and the report hold different numbers of histograms")
    print(f"{compared} figures agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
