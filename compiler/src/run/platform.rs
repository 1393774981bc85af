//! Where a target's code runs, and what that takes.

use super::process::{self, Tool};
use crate::{Error, Result, Target};
use polyhex_target::Architecture;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Host,
    /// `qemu-hexagon`, with no C library.
    Hexagon,
    /// `qemu-aarch64`, with a static C library.
    Aarch64,
}

/// The platform's build of one file of `compiler/runtime`.
macro_rules! object {
    ($platform:expr, $file:literal) => {
        match $platform {
            Self::Host => include_bytes!(concat!(env!("OUT_DIR"), "/host_", $file)),
            Self::Hexagon => include_bytes!(concat!(env!("OUT_DIR"), "/hexagon_", $file)),
            Self::Aarch64 => include_bytes!(concat!(env!("OUT_DIR"), "/aarch64_", $file)),
        }
    };
}

impl Platform {
    pub fn of(target: &Target) -> Self {
        match target.architecture {
            Architecture::Hexagon => Self::Hexagon,
            Architecture::Aarch64 if !cfg!(target_arch = "aarch64") => Self::Aarch64,
            _ => Self::Host,
        }
    }

    pub(super) fn emulator(self) -> Option<Tool> {
        match self {
            Self::Host => None,
            Self::Hexagon => Some(Tool::QemuHexagon),
            Self::Aarch64 => Some(Tool::QemuAarch64),
        }
    }

    /// The object that is linked into every program.
    pub(super) fn runtime(self) -> &'static [u8] {
        object!(self, "runtime.o")
    }

    /// The object that `check` and `bench` add.
    pub fn harness(self) -> &'static [u8] {
        object!(self, "harness.o")
    }

    /// The `main` of an emulated program that a binding calls.
    pub fn call(self) -> &'static [u8] {
        match self {
            Self::Host => &[],
            Self::Hexagon => include_bytes!(concat!(env!("OUT_DIR"), "/hexagon_call.o")),
            Self::Aarch64 => include_bytes!(concat!(env!("OUT_DIR"), "/aarch64_call.o")),
        }
    }
}

/// Refuses a target whose code this machine cannot run faithfully.
pub fn check_runnable(target: &Target) -> Result<()> {
    if target.is_hexagon() && target.vector_bytes != 128 {
        return Err(Error::new(
            "qemu-hexagon runs 64-byte HVX code wrongly: use --hvx-length 128, or --target host",
        ));
    }
    match Platform::of(target).emulator() {
        Some(emulator) => process::find(emulator).map(drop),
        None => check_native(target),
    }
}

/// Refuses a target whose code this machine's own processor cannot run.
pub fn check_native(target: &Target) -> Result<()> {
    let host = Target::host();
    if target.architecture != host.architecture || target.vector_bytes > host.vector_bytes {
        return Err(Error::new(format!(
            "this machine cannot run {} code: use --target host",
            target.name
        )));
    }
    Ok(())
}

/// Refuses a target whose code has no meaningful cost here.
pub fn check_measurable(target: &Target) -> Result<()> {
    match Platform::of(target) {
        Platform::Aarch64 => Err(Error::new(
            "aarch64 code is emulated here, and its time would mean nothing: measure it on an AArch64 machine",
        )),
        _ => Ok(()),
    }
}
