//! Targets and options, as data.

mod host;
mod layout;
mod options;

pub use options::Options;

use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86,
    Aarch64,
    Hexagon,
}

/// A machine that polyhex generates code for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// As `--target` takes it.
    pub name: String,
    pub architecture: Architecture,
    /// The width of a pointer, and so of `index`.
    pub index_bits: u32,
    pub vector_bytes: usize,
    pub vector_registers: usize,
    /// The sizes of the first, second and third data cache in bytes; 0 for one that is absent.
    pub cache_bytes: [usize; 3],
    /// The nearest cache that vector loads and stores go through, counted from 1.
    pub vector_cache_level: usize,
    /// Whether the core reorders instructions as it runs. A VLIW core runs them as they are packed.
    pub is_out_of_order: bool,
    /// The element widths, in bits, for which one instruction does a masked load or store.
    pub masked_element_bits: Option<RangeInclusive<u32>>,
    pub has_gather: bool,
    pub has_scatter: bool,
    pub has_fma: bool,
    /// 66 for `hexagon-v66`.
    pub hvx_version: Option<u32>,
}

const CPU_NAMES: [&str; 5] = ["host", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64"];
const HVX_VERSIONS: [u32; 11] = [60, 62, 65, 66, 67, 68, 69, 71, 73, 75, 79];
const KIB: usize = 1 << 10;

impl Target {
    pub fn names() -> Vec<String> {
        let hexagons = HVX_VERSIONS.map(|version| format!("hexagon-v{version}"));
        CPU_NAMES.map(String::from).into_iter().chain(hexagons).collect()
    }

    /// The target of that name. `hvx_length` is in bytes, and matters to Hexagon only.
    pub fn new(name: &str, hvx_length: usize) -> Result<Self, String> {
        if ![64, 128].contains(&hvx_length) {
            return Err(format!("the HVX length is 64 or 128 bytes, not {hvx_length}"));
        }
        let hvx_version =
            HVX_VERSIONS.into_iter().find(|version| name == format!("hexagon-v{version}"));
        match (name, hvx_version) {
            ("host", _) => Ok(Self::host()),
            ("x86-64-v2", _) => Ok(Self::x86(2)),
            ("x86-64-v3", _) => Ok(Self::x86(3)),
            ("x86-64-v4", _) => Ok(Self::x86(4)),
            ("aarch64", _) => Ok(Self::aarch64()),
            (_, Some(version)) => Ok(Self::hexagon(version, hvx_length)),
            _ => Err(unknown_target(name)),
        }
    }

    /// The machine that polyhex is running on.
    pub fn host() -> Self {
        host::describe()
    }

    pub fn is_host(&self) -> bool {
        self.name == "host"
    }

    pub fn is_hexagon(&self) -> bool {
        self.architecture == Architecture::Hexagon
    }

    /// How many elements of `bits` bits fill a vector register.
    pub fn lanes(&self, bits: u32) -> usize {
        self.vector_bytes * 8 / bits as usize
    }

    pub fn has_masked_access(&self, element_bits: u32) -> bool {
        self.masked_element_bits.as_ref().is_some_and(|widths| widths.contains(&element_bits))
    }

    /// LLVM's target triple.
    pub fn triple(&self) -> &'static str {
        match self.architecture {
            Architecture::X86 => "x86_64-unknown-linux-gnu",
            Architecture::Aarch64 => "aarch64-unknown-linux-gnu",
            Architecture::Hexagon => "hexagon-unknown-linux-musl",
        }
    }

    /// LLVM's CPU name and features; `None` for the host, which LLVM detects.
    pub fn cpu_and_features(&self) -> Option<(String, String)> {
        match (self.architecture, self.hvx_version) {
            _ if self.is_host() => None,
            (_, Some(version)) => Some((
                format!("hexagonv{version}"),
                format!("+hvxv{version},+hvx-length{}b", self.vector_bytes),
            )),
            (Architecture::Aarch64, _) => Some(("generic".into(), "+neon".into())),
            _ => Some((self.name.clone(), String::new())),
        }
    }

    fn x86(level: u32) -> Self {
        let (vector_bytes, vector_registers, second_cache, masked_element_bits) = match level {
            4 => (64, 32, 1024 * KIB, Some(8..=64)),
            3 => (32, 16, 256 * KIB, Some(32..=64)),
            _ => (16, 16, 256 * KIB, None),
        };
        Self {
            name: format!("x86-64-v{level}"),
            architecture: Architecture::X86,
            index_bits: 64,
            vector_bytes,
            vector_registers,
            cache_bytes: [32 * KIB, second_cache, 8192 * KIB],
            vector_cache_level: 1,
            is_out_of_order: true,
            masked_element_bits,
            has_gather: level >= 3,
            has_scatter: level >= 4,
            has_fma: level >= 3,
            hvx_version: None,
        }
    }

    fn aarch64() -> Self {
        Self {
            name: "aarch64".into(),
            architecture: Architecture::Aarch64,
            index_bits: 64,
            vector_bytes: 16,
            vector_registers: 32,
            cache_bytes: [32 * KIB, 512 * KIB, 4096 * KIB],
            vector_cache_level: 1,
            is_out_of_order: true,
            masked_element_bits: None,
            has_gather: false,
            has_scatter: false,
            has_fma: true,
            hvx_version: None,
        }
    }

    fn hexagon(version: u32, vector_bytes: usize) -> Self {
        Self {
            name: format!("hexagon-v{version}"),
            architecture: Architecture::Hexagon,
            index_bits: 32,
            vector_bytes,
            vector_registers: 32,
            cache_bytes: [16 * KIB, 512 * KIB, 0],
            vector_cache_level: 2,
            is_out_of_order: false,
            masked_element_bits: None,
            has_gather: false,
            has_scatter: false,
            has_fma: false,
            hvx_version: Some(version),
        }
    }
}

fn unknown_target(name: &str) -> String {
    let names = Target::names();
    let likeness = |known: &&String| strsim::jaro_winkler(&name.to_lowercase(), known);
    // Of equally close names the last wins; the emulator's version is the most useful one.
    let preferred = String::from("hexagon-v66");
    let closest =
        names.iter().chain([&preferred]).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = closest
        .filter(|known| likeness(known) > 0.7)
        .map(|known| format!(" did you mean '{known}'?"));
    format!(
        "unknown target '{name}';{} the targets are {}",
        hint.unwrap_or_default(),
        names.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_name_makes_its_target() {
        for name in Target::names() {
            assert_eq!(Target::new(&name, 128).unwrap().name, name);
        }
    }

    #[test]
    fn a_mistyped_name_gets_a_suggestion() {
        for (typed, meant) in
            [("hexagon66", "hexagon-v66"), ("hexagon", "hexagon-v66"), ("x86_64-v3", "x86-64-v3")]
        {
            assert!(
                Target::new(typed, 128).unwrap_err().contains(&format!("did you mean '{meant}'"))
            );
        }
        assert!(!Target::new("wasm", 128).unwrap_err().contains("did you mean"));
    }
}
