//! The description of each named target.

use crate::{
    AccessCost, Architecture, Caches, Cost, Costs, DotProducts, KIB, Masking, Target, Units,
};

const CPU_COSTS: Costs = Costs {
    address: Cost::cycles(0.05),
    scalar_op: Cost::cycles(0.4),
    scalar_access: Cost::cycles(0.6),
    scalar_division: Cost::cycles(15.0),
    branch: Cost::cycles(2.0),
    loop_entry: Cost::cycles(4.0),
    loop_iteration: Cost::cycles(0.2),
    float_latency: Cost::cycles(4.0),
    vector_op: Cost::cycles(0.3),
    permute: Cost::cycles(0.6),
    lane_division: None,
    extract: Cost::cycles(2.0),
    reduction: Cost::cycles(6.0),
    further_reduction: Cost::cycles(6.0),
    whole_access: AccessCost { aligned: Cost::cycles(0.7), unaligned: Cost::cycles(0.7) },
    partial_access: AccessCost { aligned: Cost::cycles(1.2), unaligned: Cost::cycles(1.2) },
    masked_load: Cost::cycles(1.2),
    gathered_lane: Cost::cycles(1.2),
    scattered_lane: Cost::cycles(1.4),
    emulated_lane: Cost::cycles(1.6),
    emulated_masked_lane: Cost::cycles(4.0),
    new_cache_line: Cost::cycles(3.0),
    fork: Cost::cycles(50_000.0),
    repeated_fork: Cost::cycles(50_000.0),
};

const HEXAGON_COSTS: Costs = Costs {
    vector_op: Units::ALU.cost(),
    permute: Units::PERMUTER.cost(),
    // Long division, a register at a time.
    lane_division: Some(Cost::cycles(2.0)),
    extract: Cost::cycles(10.0),
    reduction: Cost::cycles(14.0),
    further_reduction: Cost::cycles(2.0),
    whole_access: AccessCost { aligned: Cost::cycles(0.5), unaligned: Cost::cycles(1.2) },
    partial_access: AccessCost { aligned: Cost::cycles(1.0), unaligned: Cost::cycles(3.0) },
    masked_load: Cost::cycles(12.0),
    emulated_lane: Cost::cycles(4.0),
    // Vectors come from the second cache, a whole line at a time, in any order.
    new_cache_line: Cost::ZERO,
    repeated_fork: Cost::cycles(500_000.0),
    ..CPU_COSTS
};

impl Target {
    /// An out-of-order core with 128-bit SIMD and none of the optional features.
    fn cpu(name: String, architecture: Architecture, second_cache: usize, third: usize) -> Self {
        Self {
            name,
            architecture,
            hvx_version: None,
            index_bits: 64,
            is_out_of_order: true,
            has_threads: true,
            can_align_any_alloca: true,
            vector_bytes: 16,
            vector_registers: 16,
            integer_lane_bits: &[8, 16, 32, 64],
            float_lane_bits: &[32, 64],
            qfloat_lane_bits: &[],
            has_hidden_qfloat_bits: false,
            has_float_conversions: true,
            has_short_vectors: true,
            has_lane_moves: true,
            has_fma: false,
            has_half_conversions: false,
            has_byte_permutes: false,
            dot_products: DotProducts::default(),
            multiply_ports: 2,
            packed_operand_bytes: 0,
            lookup_bytes: 0,
            masking: Masking::None,
            has_gather: false,
            has_scatter: false,
            caches: Caches {
                bytes: [32 * KIB, second_cache, third],
                line_bytes: 64,
                third_bytes_per_cycle: 16,
                vectors_use_first: true,
            },
            costs: &CPU_COSTS,
        }
    }

    pub(crate) fn x86(level: u32) -> Self {
        let second_cache = if level == 4 { 1024 * KIB } else { 256 * KIB };
        let base =
            Self::cpu(format!("x86-64-v{level}"), Architecture::X86, second_cache, 8192 * KIB);
        let v2 = Self { dot_products: DotProducts { pairs: true, ..base.dot_products }, ..base };
        let v3 = Self {
            vector_bytes: 32,
            masking: Masking::Elements { least_bits: 32 },
            has_gather: true,
            has_fma: true,
            has_half_conversions: true,
            ..v2.clone()
        };
        let v4 = Self {
            vector_bytes: 64,
            vector_registers: 32,
            masking: Masking::Elements { least_bits: 8 },
            has_scatter: true,
            ..v3.clone()
        };
        match level {
            4 => v4,
            3 => v3,
            _ => v2,
        }
    }

    pub(crate) fn aarch64(name: &str, has_dotprod: bool, has_i8mm: bool) -> Self {
        Self {
            vector_registers: 32,
            has_fma: true,
            has_half_conversions: true,
            dot_products: DotProducts {
                like_bytes: has_dotprod,
                mixed_bytes: has_i8mm,
                pairs: false,
            },
            ..Self::cpu(name.into(), Architecture::Aarch64, 512 * KIB, 4096 * KIB)
        }
    }

    pub(crate) fn hexagon(version: u32, vector_bytes: usize) -> Self {
        Self {
            name: format!("hexagon-v{version}"),
            architecture: Architecture::Hexagon,
            hvx_version: Some(version),
            index_bits: 32,
            is_out_of_order: false,
            has_threads: false,
            can_align_any_alloca: false,
            vector_bytes,
            vector_registers: 32,
            integer_lane_bits: &[8, 16, 32],
            float_lane_bits: &[],
            qfloat_lane_bits: if version >= 68 { &[16, 32] } else { &[] },
            has_hidden_qfloat_bits: version >= 79,
            has_float_conversions: version >= 73,
            has_short_vectors: false,
            has_lane_moves: false,
            has_fma: false,
            has_half_conversions: false,
            has_byte_permutes: false,
            dot_products: DotProducts::default(),
            multiply_ports: 2,
            packed_operand_bytes: 4,
            lookup_bytes: 2048,
            masking: Masking::Lines,
            has_gather: false,
            has_scatter: false,
            caches: Caches {
                bytes: [16 * KIB, 512 * KIB, 0],
                line_bytes: 64,
                third_bytes_per_cycle: 0,
                vectors_use_first: false,
            },
            costs: &HEXAGON_COSTS,
        }
    }
}
