//! Finds the CPU's name. On aarch64 the kernel gives only numbers for its maker and its design.

use super::system_files::SystemFiles;

/// Saved reports hold these names, so a change here makes a host differ from itself.
const ARM_DESIGNS: [(&str, &str); 12] = [
    ("0xd03", "Cortex-A53"),
    ("0xd05", "Cortex-A55"),
    ("0xd07", "Cortex-A57"),
    ("0xd08", "Cortex-A72"),
    ("0xd0b", "Cortex-A76"),
    ("0xd0c", "Neoverse-N1"),
    ("0xd40", "Neoverse-V1"),
    ("0xd41", "Cortex-A78"),
    ("0xd49", "Neoverse-N2"),
    ("0xd4f", "Neoverse-V2"),
    ("0xd84", "Neoverse-V3"),
    ("0xd8e", "Neoverse-N3"),
];

impl SystemFiles<'_> {
    pub fn cpu_name(&self) -> Option<String> {
        let info = self.read("/proc/cpuinfo")?;
        let values = |key: &'static str| {
            let pairs = info.lines().filter_map(|line| line.split_once(':'));
            pairs.filter(move |(name, _)| name.trim() == key).map(|(_, value)| value.trim())
        };
        if let Some(name) = values("model name").next() {
            return Some(name.into());
        }
        let mut designs: Vec<_> = values("CPU implementer").zip(values("CPU part")).map(design).collect();
        designs.sort_unstable();
        designs.dedup();
        (!designs.is_empty()).then(|| designs.join(" + "))
    }
}

fn design((maker, part): (&str, &str)) -> String {
    let maker = match maker {
        "0x41" => "Arm",
        "0x46" => "Fujitsu",
        "0x48" => "HiSilicon",
        "0x4e" => "NVIDIA",
        "0x51" => "Qualcomm",
        "0x61" => "Apple",
        "0xc0" => "Ampere",
        _ => return format!("implementer {maker} part {part}"),
    };
    match ARM_DESIGNS.iter().find(|(known, _)| maker == "Arm" && *known == part) {
        Some((_, name)) => format!("{maker} {name}"),
        None => format!("{maker} part {part}"),
    }
}
