//! Describes the machine that polyhex runs on.

use crate::{KIB, Target};
use std::{fs, sync::LazyLock};

pub fn describe() -> Target {
    static HOST: LazyLock<Target> = LazyLock::new(|| {
        let mut host = Target { name: "host".into(), ..nearest_named_target() };
        for (level, bytes) in (0..8).filter_map(data_cache) {
            if let Some(known) = host.caches.bytes.get_mut(level.wrapping_sub(1)) {
                *known = bytes;
            }
        }
        host
    });
    HOST.clone()
}

#[cfg(target_arch = "x86_64")]
fn nearest_named_target() -> Target {
    let avx512 = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
    let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    let mut target = Target::x86(2 + u32::from(avx2) + u32::from(avx512));
    target.has_byte_permutes = avx512 && is_x86_feature_detected!("avx512vbmi");
    target.dot_products.mixed_bytes = match avx512 {
        true => is_x86_feature_detected!("avx512vnni"),
        false => avx2 && is_x86_feature_detected!("avxvnni"),
    };
    target
}

#[cfg(target_arch = "aarch64")]
fn nearest_named_target() -> Target {
    use std::arch::is_aarch64_feature_detected as has;
    Target::aarch64("host", has!("dotprod"), has!("dotprod") && has!("i8mm"))
}

/// The level and size of one of the caches that Linux lists.
fn data_cache(index: usize) -> Option<(usize, usize)> {
    let read = |name| {
        fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}")).ok()
    };
    let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    let level = read("level")?.trim().parse().ok()?;
    (read("type")?.trim() != "Instruction").then_some((level, kibibytes * KIB))
}
