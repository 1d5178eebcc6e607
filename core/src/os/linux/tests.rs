//! Tests the readers of /proc and /sys on made-up machines, and pinning on this one.

use std::fs;

use super::*;
use crate::os::topology::Topology;

/// Asks a made-up machine that has only these files.
fn on<T>(files: &[(impl AsRef<str>, &str)], ask: impl FnOnce(SystemFiles) -> T) -> T {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    ask(SystemFiles(root.path()))
}

fn limits(files: &[(&str, &str)]) -> (Option<f64>, Vec<u64>) {
    on(files, |system_files| (system_files.cpu_quota(), system_files.throttled_ns()))
}

#[test]
fn a_version_2_quota_is_the_tightest_of_the_nested_groups() {
    let files = [
        ("proc/self/cgroup", "0::/pod/box/job\n"),
        ("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"),
        ("sys/fs/cgroup/pod/box/job/cpu.max", "max 100000\n"),
        ("sys/fs/cgroup/pod/box/job/cpu.stat.local", "throttled_usec 9\n"),
        ("sys/fs/cgroup/pod/box/cpu.max", "400000 100000\n"),
        ("sys/fs/cgroup/pod/cpu.max", "75000 50000\n"),
        ("sys/fs/cgroup/pod/cpu.stat", "usage_usec 88\nnr_throttled 2\nthrottled_usec 7\n"),
        ("sys/fs/cgroup/other/cpu.max", "1000 100000\n"),
    ];
    assert_eq!(limits(&files), (Some(1.5), vec![9_000, 7_000]));
    assert_eq!(limits(&files[..3]), (None, vec![]));
}

#[test]
fn a_version_1_quota_is_found_in_a_container_that_mounts_only_its_own_group() {
    let mounts = "\
1 0 0:1 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
2 0 0:2 /a\\134x2db /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
3 0 0:3 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset
";
    let files = [
        ("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/a\\x2db/job\n0::/\n"),
        ("proc/self/mountinfo", mounts),
        ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n"),
        ("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"),
        ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"),
        ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
        ("sys/fs/cgroup/cpu,cpuacct/cpu.stat", "nr_throttled 3\nthrottled_time 1234\n"),
    ];
    assert_eq!(limits(&files), (Some(0.5), vec![1_234]));
    assert_eq!(limits(&[]), (None, vec![]));
}

#[test]
fn only_the_ticks_of_our_cpus_count() {
    let stat = "cpu  9 9 9 9 9 9 9 9\ncpu0 1 2 4 99 99 99 99 8 0 0\ncpu1 500 0 0 0 0 0 0 500\ncpu2 10 0 0 9 0 0 0 20\ncpu3 0 0 0 0 0 0 0 0\n";
    let ticks = |cpus| on(&[("proc/stat", stat)], |system_files| system_files.ticks_on(cpus));
    assert_eq!([&[0, 2], &[0, 3], &[0, 4]].map(|cpus| ticks(cpus)), [Some([17, 28]), None, None]);
}

#[test]
fn physical_cores_come_before_their_siblings() {
    let order = |siblings: &[&str], allowed: &[usize]| {
        let file = |cpu| format!("sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list");
        let files: Vec<_> = (0..).map(file).zip(siblings.iter().copied()).collect();
        let places = on(&files, |system_files| system_files.places());
        closest_first(allowed.to_vec(), |cpu| places[&cpu])
    };
    let adjacent = ["0-1\n", "0-1\n", "2-3\n", "2-3\n", "4\n"];
    assert_eq!(order(&adjacent, &[0, 1, 2, 3, 4]), [0, 2, 4, 1, 3]);
    assert_eq!(order(&adjacent, &[1, 2, 3, 4]), [1, 2, 4, 3]);
    assert_eq!(order(&["0,2\n", "1,3\n", "0,2\n", "1,3\n"], &[0, 2, 3]), [0, 3, 2]);
}

/// The order and the topology of a machine of eight cores, each with these files in its folder, and with `others`.
fn laid_out(
    files_of: fn(usize) -> Vec<(String, &'static str)>,
    others: &[(&str, &'static str)],
) -> (Vec<usize>, Topology) {
    let cpus: Vec<_> = (0..8).collect();
    let mut files: Vec<_> = others.iter().map(|&(path, text)| (path.to_owned(), text)).collect();
    for (cpu, name) in ["0", "1", "2", "3", "4", "5", "6", "7"].into_iter().enumerate() {
        let own = files_of(cpu).into_iter().chain([("topology/thread_siblings_list".into(), name)]);
        files.extend(own.map(|(file, text)| (format!("sys/devices/system/cpu/cpu{cpu}/{file}"), text)));
    }
    let places = on(&files, |system_files| system_files.places());
    (closest_first(cpus.clone(), |cpu| places[&cpu]), Topology::of(&cpus, |cpu| places[&cpu]))
}

#[test]
fn cpus_that_are_numbered_across_sockets_are_ordered_by_node_and_cache() {
    let files_of = |cpu: usize| {
        vec![
            (format!("node{}/cpulist", cpu % 2), ""),
            ("cache/index0/level".into(), "1\n"),
            ("cache/index0/shared_cpu_list".into(), "7\n"),
            ("cache/index3/level".into(), "3\n"),
            ("cache/index3/shared_cpu_list".into(), ["0,4\n", "1,5\n", "2,6\n", "3,7\n"][cpu % 4]),
        ]
    };
    let topology = Topology { nodes: 2, caches: 4, physical_cores: 8, kinds_of_core: 1 };
    assert_eq!(laid_out(files_of, &[]), (vec![0, 4, 2, 6, 1, 5, 3, 7], topology));
    let sockets = |cpu: usize| vec![("topology/physical_package_id".into(), ["0", "1"][cpu % 2])];
    assert_eq!(laid_out(sockets, &[]).0, [0, 2, 4, 6, 1, 3, 5, 7]);
}

#[test]
fn the_faster_kind_of_core_comes_first() {
    let capacities = |cpu: usize| vec![("cpu_capacity".into(), ["446", "446", "1012", "1024"][cpu / 2])];
    let hybrid = [("sys/devices/cpu_atom/cpus", "0-2,3\n")];
    for (order, topology) in [laid_out(capacities, &[]), laid_out(|_| Vec::new(), &hybrid)] {
        assert_eq!((order, topology.kinds_of_core), (vec![4, 5, 6, 7, 0, 1, 2, 3], 2));
    }
}

#[test]
fn a_memory_limit_is_the_tightest_of_the_nested_groups_in_either_version() {
    let memory = |files: &[(&str, &str)]| {
        on(&[files, &[("proc/meminfo", "MemTotal: 1000 kB\n")]].concat(), |system_files| {
            system_files.memory_bytes()
        })
    };
    let version_1 = [
        ("proc/self/cgroup", "4:memory:/slurm/job\n2:cpu,cpuacct:/\n"),
        ("proc/self/mountinfo", "2 0 0:2 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"),
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
        ("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "7000\n"),
        ("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "5000\n"),
    ];
    let version_2 = [
        ("proc/self/cgroup", "0::/pod/job\n"),
        ("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"),
        ("sys/fs/cgroup/pod/job/memory.max", "max\n"),
        ("sys/fs/cgroup/pod/memory.max", "6000\n"),
    ];
    assert_eq!([&version_1[..], &version_2, &[]].map(memory), [5_000, 6_000, 1_024_000].map(Some));
}

#[test]
fn the_cpu_is_named_on_x86_and_on_arm() {
    let name = |info: &str| on(&[("proc/cpuinfo", info)], |system_files| system_files.cpu_name());
    let arm = |maker, part| format!("processor\t: 0\nCPU implementer\t: {maker}\nCPU part\t: {part}\n\n");
    assert_eq!(name("model\t: 1\nmodel name\t: Fast 9000\n").unwrap(), "Fast 9000");
    assert_eq!(name(&arm("0x41", "0xd0c").repeat(2)).unwrap(), "Arm Neoverse-N1");
    assert_eq!(
        name(&(arm("0x41", "0xd0b") + &arm("0x41", "0xd05"))).unwrap(),
        "Arm Cortex-A55 + Arm Cortex-A76"
    );
    assert_eq!(name(&arm("0x61", "0xd0c")).unwrap(), "Apple part 0xd0c");
    assert_eq!(name(&arm("0x99", "0x001")).unwrap(), "implementer 0x99 part 0x001");
    assert_eq!(name("processor : 0\n"), None);
}

#[test]
fn a_sleep_counts_as_a_context_switch() {
    let before = thread_switches().unwrap();
    (0..3).for_each(|_| std::thread::sleep(Duration::from_millis(2)));
    assert!(thread_switches().unwrap().voluntary > before.voluntary);
}

#[test]
fn the_time_of_every_thread_is_ours() {
    let ours = || spent_on(&[]).unwrap().ours_ns;
    let before = ours();
    std::thread::spawn(|| while thread_cpu_ns().unwrap() < 20_000_000 {}).join().unwrap();
    assert!(ours() - before >= 20_000_000);
}

#[test]
fn a_thread_that_moves_is_offered_only_its_own_cpus_and_keeps_them_all() {
    let before = allowed_cpus().unwrap();
    let offered = std::cell::RefCell::new(Vec::new());
    move_to_another_cpu(&|cpu| {
        offered.borrow_mut().push(cpu);
        true
    });
    assert_eq!(allowed_cpus().unwrap(), before);
    assert_eq!(offered.borrow().iter().filter(|cpu| before.contains(cpu)).count(), 1.min(before.len() - 1));
}
