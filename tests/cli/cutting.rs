//! `report --where`, `--strategy` and `--baseline`.

use crate::sandbox::Sandbox;

#[test]
fn a_report_is_cut_and_rebased_in_every_format_and_a_wrong_option_says_why() {
    let sandbox = Sandbox::new();
    sandbox
        .run("sweep -n 2,3 -t 100,1k --trials 1 --games 1 --strategy array,mutex,mutex/condvar -o r.json")
        .exits(0);
    let rows = |options: &str| -> Vec<String> {
        let csv = sandbox.run(&format!("report r.json --format csv {options}")).exits(0).out;
        let fields = |line: &str| [1, 2, 7, 8].map(|column| line.split(',').nth(column).unwrap()).join(" ");
        csv.lines().skip(1).map(fields).collect()
    };
    let expected = ["3 1000 array/adaptive array/adaptive", "3 1000 mutex/condvar array/adaptive"];
    assert_eq!(rows("--where N=3,t=1e3 --strategy mutex/condvar --baseline array"), expected);
    assert_eq!(
        ["--where n=2,3,t=100", "--where n=2..3 --where work=0,busy=0", "--strategy mutex/all"]
            .map(|options| rows(options).len()),
        [6, 12, 8]
    );
    for format in ["table", "html", "markdown", "hlog", "github"] {
        let shown = sandbox
            .run(&format!("report r.json --format {format} --where n=3 --strategy array"))
            .exits(0)
            .out;
        assert!(shown.contains("N=3") && !shown.contains("N=2") && !shown.contains("condvar"), "{shown}");
    }
    assert!(sandbox.run("report r.json --histogram take").exits(0).out.lines().count() < 25);
    for (options, cause) in [
        ("--where n=8", "no case has N=8; this report has 2 and 3"),
        ("--where payload=4", "no axis `payload`"),
        ("--where 8", "write AXIS=VALUE"),
        ("--where t=lots", "`lots`"),
        ("--strategy flume", "no strategy `flume`"),
        ("--baseline mutex/all", "could be mutex/adaptive and mutex/condvar"),
    ] {
        sandbox.run(&format!("report r.json {options}")).exits(2).says(cause);
    }
}
