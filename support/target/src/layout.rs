//! How values lie in memory. All of it is as LLVM's back end for the target has it.

use crate::{Architecture, Target};

impl Target {
    /// LLVM's data layout string.
    pub fn data_layout(&self) -> &'static str {
        match self.architecture {
            Architecture::X86 => {
                "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
            }
            Architecture::Aarch64 => {
                "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
            }
            Architecture::Hexagon => {
                "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
                 v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
            }
        }
    }

    /// The alignment of an integer, in bytes.
    pub fn integer_alignment(&self, bits: u32) -> u32 {
        bits.div_ceil(8).next_power_of_two().min(if self.is_hexagon() { 8 } else { 16 })
    }
}
