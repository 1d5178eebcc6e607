//! What a real sweep records of its machine.

use crate::sandbox::{Sandbox, items, sweep};

#[test]
fn a_busy_neighbour_is_recorded_and_warned_of() {
    // The sweep mostly sleeps, so on any machine the loop or another program has the CPU.
    let ran = Sandbox::new().shell(
        r#"cpu=$(grep Cpus_allowed_list /proc/self/status | grep -o '[0-9]*$')
        timeout 20 taskset -c "$cpu" sh -c 'while :; do :; done' &
        trap "kill $!" EXIT
        taskset -c "$cpu" "$0" sweep -n 2 -t 10 --rate 100 --games 1 --trials 6 --strategy mutex/condvar -o -"#,
    );
    let report = ran.exits(0).json();
    assert!(items(&report["cells"][0]["trials"]).iter().all(|trial| trial["load"]["cpus"] == 1));
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("The machine was busy") && warnings.contains("other programs"), "{warnings}");
}

#[test]
fn a_report_without_the_newer_facts_resumes_on_the_same_host() {
    let options = "-n 2 -t 100 --games 1 --trials 2 --strategy mutex/condvar";
    let mut report = sweep(options);
    let host = report["hosts"][0].as_object_mut().unwrap();
    assert!(host["clock_resolution_ns"].as_u64() > Some(0) && host["membarrier"].is_boolean());
    host["cpu"] = host.remove("arch").unwrap();
    host["cores"] = std::thread::available_parallelism().unwrap().get().into();
    for newer in ["cpu_quota", "clock_resolution_ns", "membarrier"] {
        host.remove(newer);
    }
    report["complete"] = false.into();
    report["cells"][0]["trials"].as_array_mut().unwrap().pop();
    let sandbox = Sandbox::new();
    sandbox.write("old.json", report.to_string());
    sandbox.run(&format!("sweep {options} --resume -o old.json")).exits(0);
    let trials = &sandbox.json("old.json")["cells"][0]["trials"];
    assert_eq!((items(trials).len(), &trials[0]), (2, &report["cells"][0]["trials"][0]));
}
