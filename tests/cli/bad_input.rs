use crate::sandbox::Sandbox;

#[test]
fn bad_input_exits_2_with_its_cause_and_runs_nothing() {
    for (args, cause) in [
        ("play 0 10", "2 or more players"),
        ("play 1 10", "never ends"),
        ("play -4 10", "not a whole number"),
        ("play 1025 10", "limit of 1,024"),
        ("play 4 0", "T cannot be 0"),
        ("play 4 10 --seed x", "not a seed"),
        ("play 4 10 --strategy all", "several strategies"),
        ("play 4 10 --zero-sleep --work 1us", "cannot be used with"),
        ("play 4 10 --strategy crossbeam", "`array`, `seg` and `channel`"),
        ("cards", "required"),
        ("cards 1 --seed 2", "cannot be used with"),
        ("duel a b --seed 1 -- --seed 2", "multiple times"),
        ("sweep -n 1,2", "never ends"),
        ("sweep -n 8..2", "write 2..8"),
        ("sweep -t 1..1e12", "limit of 10,000 cells"),
        ("sweep -t 2e12", "limit of 1,000,000,000,000"),
        ("sweep -n 2..200 -t 1..200", "limit of 10,000"),
        ("sweep -n 1024 --tables 4", "limit of 4,096"),
        ("sweep --strategy aray/park", "did you mean `array/park`"),
        ("sweep --baseline mutex/spin", "add it to --strategy"),
        ("sweep --work 5", "has no unit"),
        ("sweep --timeout 60", "has no unit"),
        ("sweep --timeout 0s", "timeout of 0"),
        ("sweep --work sleep", "raise --timeout"),
        ("sweep --rate 1", "the schedule of one trial"),
        ("sweep --rate 0", "rate cannot be 0"),
        ("sweep --game cards --rate 1k", "leave out --rate"),
        ("sweep --allow-reorder aray", "did you mean"),
        ("compare a b --fail-if-slower 10", "like 10%"),
        ("sweep --resume", "--output"),
        ("sweep --resume -o -", "needs a file"),
        ("sweep --shard 0/2 -o s.json", "--seed"),
        ("sweep --shard 2/2 --seed 1 -o s.json", "from 0 to 1"),
        ("sweep --pin everywhere", "use none, spread or dealer"),
        ("sweep --trials 0", "trials cannot be 0"),
        ("sweep --sample 0", "cannot be 0"),
        ("sweep -o no/such/folder.json", "create its folder"),
        ("sweep -o .", "is a folder"),
        ("report missing.json", "missing.json"),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(sandbox.run(args).exits(2).says(cause).out, "", "{args}");
        assert_eq!(sandbox.files(""), [""; 0], "{args}");
    }
}

#[test]
fn an_existing_file_is_overwritten_only_with_force() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", "precious");
    let sweep = "sweep -n 2 -t 10 --trials 1 -o r.json";
    sandbox.run(sweep).exits(2).says("--force");
    assert_eq!(sandbox.read("r.json"), "precious");
    sandbox.run(&format!("{sweep} --force")).exits(0);
    assert_eq!(sandbox.json("r.json")["complete"], true);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_pipe_is_never_replaced() {
    let sandbox = Sandbox::new();
    let sweep = "$0 sweep -n 2 -t 10 --trials 1 --force -o";
    sandbox.shell(&format!("mkfifo pipe && {sweep} pipe")).exits(2).says("not an ordinary file");
    sandbox.shell(&format!("touch real && ln -s real link && {sweep} link && test -L link")).exits(0);
    assert_eq!(sandbox.json("real")["complete"], true);
}
