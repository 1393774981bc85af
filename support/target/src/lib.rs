//! Targets and options, as data.
//!
//! A [`Target`] is the one description of a machine. A pass that serves every target asks it for
//! the property that matters, never for the architecture.

mod cost;
mod host;
mod layout;
mod machines;
mod options;
mod units;

pub use cost::{ASSUMED_TRIP_COUNT, AccessCost, Cost, Costs, DATA_DEPENDENT_TRIP_COUNT};
pub use options::Options;
pub use units::Units;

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
    /// 66 for `hexagon-v66`.
    pub hvx_version: Option<u32>,
    /// The width of a pointer, and so of `index`.
    pub index_bits: u32,
    /// Whether the core reorders instructions as it runs. A VLIW core runs them as they are packed.
    pub is_out_of_order: bool,
    /// Whether there is an OpenMP runtime.
    pub has_threads: bool,
    /// Without this, the back end aligns a stack buffer only in a function's entry block.
    pub can_align_any_alloca: bool,

    pub vector_bytes: usize,
    pub vector_registers: usize,
    /// The widths of the integers that the vector unit computes with.
    pub integer_lane_bits: &'static [u32],
    /// The same for IEEE floats.
    pub float_lane_bits: &'static [u32],
    /// The same for qfloats, which round in their own way, and so are used only under `--fast-math`.
    pub qfloat_lane_bits: &'static [u32],
    /// Whether a qfloat has more bits than its lane, which are lost if its register is copied or spilled.
    pub has_hidden_qfloat_bits: bool,
    /// Whether one instruction converts between the lanes of floats and of signed integers.
    pub has_float_conversions: bool,
    /// Whether a vector can be shorter than a register. If not, it is padded, and its accesses masked.
    pub has_short_vectors: bool,
    /// Whether one instruction moves a scalar into or out of any lane. If not, it goes through memory.
    pub has_lane_moves: bool,
    pub has_fma: bool,
    /// Whether one instruction converts between `f16` and `f32`, in scalars and in IEEE lanes.
    pub has_half_conversions: bool,
    /// Whether one instruction takes each byte from anywhere in two registers.
    pub has_byte_permutes: bool,
    pub dot_products: DotProducts,
    /// The vector multiplications that can start in one cycle, each with a load.
    pub multiply_ports: u32,
    /// A multiplication can take so many bytes of narrow factors from a scalar register, and add up
    /// their products in each lane. 0 if there is no such instruction.
    pub packed_operand_bytes: usize,
    /// The largest table that is looked up in registers.
    pub lookup_bytes: i64,

    pub masking: Masking,
    pub has_gather: bool,
    pub has_scatter: bool,
    pub caches: Caches,
    pub costs: &'static Costs,
}

/// The instructions that multiply the fields of two vectors of words, and add each word's products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DotProducts {
    /// Of bytes that are all signed, or all unsigned.
    pub like_bytes: bool,
    /// Of unsigned bytes with signed ones.
    pub mixed_bytes: bool,
    /// Of signed 16-bit numbers.
    pub pairs: bool,
}

impl DotProducts {
    pub fn of_bytes(self, first_is_signed: bool, second_is_signed: bool) -> bool {
        if first_is_signed == second_is_signed { self.like_bytes } else { self.mixed_bytes }
    }
}

/// How a vector load or store leaves out some lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masking {
    /// With a branch for each lane.
    None,
    /// With one instruction, at any address, for elements of `least_bits` to 64 bits.
    Elements { least_bits: u32 },
    /// For each aligned vector-sized line that the access touches: a store masks its bytes, and a
    /// load reads all of it or nothing.
    Lines,
}

/// The data caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caches {
    /// The sizes of the first, second and third; 0 for one that is absent.
    pub bytes: [usize; 3],
    pub line_bytes: usize,
    /// How fast a core streams from the third.
    pub third_bytes_per_cycle: usize,
    /// If vectors bypass the first cache, their registers are the only fast memory.
    pub vectors_use_first: bool,
}

const CPU_NAMES: [&str; 7] =
    ["host", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "aarch64-dotprod", "aarch64-i8mm"];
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
            ("aarch64", _) => Ok(Self::aarch64(name, false, false)),
            ("aarch64-dotprod", _) => Ok(Self::aarch64(name, true, false)),
            ("aarch64-i8mm", _) => Ok(Self::aarch64(name, true, true)),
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

    /// Whether one instruction does a masked load or store of such elements, at any address.
    pub fn has_masked_access(&self, element_bits: u32) -> bool {
        matches!(self.masking, Masking::Elements { least_bits } if (least_bits..=64).contains(&element_bits))
    }

    /// The entries of the largest table that AVX-512's permutes look up, each for two registers.
    pub fn permuted_entries(&self, element_bits: u32) -> i64 {
        let has_permutes = self.architecture == Architecture::X86 && self.vector_bytes == 64;
        match element_bits {
            8 if self.has_byte_permutes => 256,
            16 | 32 | 64 if has_permutes => 8 * self.lanes(element_bits) as i64,
            _ => 0,
        }
    }

    /// Whether a vector costs no more to load or store at an address that is not aligned.
    pub fn has_cheap_unaligned_access(&self) -> bool {
        self.costs.whole_access.unaligned <= self.costs.whole_access.aligned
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
            (Architecture::Aarch64, _) => {
                let DotProducts { like_bytes, mixed_bytes, .. } = self.dot_products;
                let features =
                    [(true, "+neon"), (like_bytes, ",+dotprod"), (mixed_bytes, ",+i8mm")];
                Some(("generic".into(), features.iter().filter(|it| it.0).map(|it| it.1).collect()))
            }
            _ => Some((self.name.clone(), String::new())),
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
