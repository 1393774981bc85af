//! LLVM's optimizer and code generator for one target.

use super::{Module, instruction::set_flag, jit, settings, take_message};
use crate::{Error, Options, Result, Target};
use llvm_sys::{core::*, target_machine::*, transforms::pass_builder::*};
use polyhex_frontend::spare_wrapping_loops;
use std::{
    ffi::{CStr, CString},
    ptr, slice,
};

/// How much LLVM optimizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    None,
    /// `-O3` without interleaving, which our passes have done. On a CPU, LLVM's vectorizers
    /// still take what ours has left.
    AfterPolyhex,
    /// As `clang -O3` would, on loops that our passes have left as written.
    Alone,
}

impl Effort {
    pub fn of(options: &Options) -> Self {
        if options.optimize { Self::AfterPolyhex } else { Self::None }
    }
}

pub struct Machine {
    raw: LLVMTargetMachineRef,
    target: Target,
    effort: Effort,
}

impl Machine {
    pub fn new(target: &Target, effort: Effort) -> Result<Self> {
        let (cpu, features) = target.cpu_and_features().unwrap_or_else(|| unsafe {
            (take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures()))
        });
        Self::for_cpu(target, effort, &cpu, &features)
    }

    /// For a processor, in LLVM's terms, that `target` describes well enough.
    pub fn for_cpu(target: &Target, effort: Effort, cpu: &str, features: &str) -> Result<Self> {
        settings::initialize();
        let mut features = features.to_owned();
        if target.hvx_version >= Some(68) {
            // LLVM would turn float vectors into qfloat, which is not IEEE.
            features += ",-hvx-qfloat";
        }
        if features.contains("+avx512vbmi") {
            // With it, LLVM never finishes lowering some shuffles of 64 bytes that have unused lanes.
            // `repairs` writes its instructions.
            features += ",-avx512vbmi";
        }
        if features.contains("+avx512bf16") || features.contains("+avxneconvert") {
            // Their conversion to bf16 flushes subnormal numbers to zero.
            features += ",-avx512bf16,-avxneconvert";
        }
        let [triple, cpu, features] =
            [target.triple(), cpu, &features].map(|text| CString::new(text).unwrap_or_default());
        let level = match effort {
            Effort::None if target.is_hexagon() => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            Effort::None => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        let (mut back_end, mut message) = (ptr::null_mut(), ptr::null_mut());
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut back_end, &mut message) != 0 {
                return Err(Error::new(format!(
                    "this LLVM cannot compile for {}: {}",
                    target.name,
                    take_message(message)
                )));
            }
            let model = LLVMCodeModel::LLVMCodeModelDefault;
            let raw = LLVMCreateTargetMachine(
                back_end,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                level,
                LLVMRelocMode::LLVMRelocPIC,
                model,
            );
            Ok(Self { raw, target: target.clone(), effort })
        }
    }

    /// Writes the triple and features into the module, so that `llc` needs no flags for them.
    pub(super) fn describe_in(&self, module: &Module) {
        unsafe {
            let triple = LLVMGetTargetMachineTriple(self.raw);
            LLVMSetTarget(module.raw, triple);
            LLVMDisposeMessage(triple);
            module.mark_functions("target-cpu", &take_message(LLVMGetTargetMachineCPU(self.raw)));
            module.mark_functions(
                "target-features",
                &take_message(LLVMGetTargetMachineFeatureString(self.raw)),
            );
        }
        for function in module.definitions() {
            // The module's own `abs` is not the C library's.
            unsafe { set_flag(function, "nobuiltin") };
        }
        if self.target.is_hexagon() && self.effort == Effort::AfterPolyhex {
            // LLVM would turn our vector loops into calls of these, which are scalar code.
            for function in ["memcpy", "memmove", "memset"] {
                module.mark_functions(&format!("no-builtin-{function}"), "");
            }
        }
        if !self.target.is_hexagon() && self.effort == Effort::AfterPolyhex {
            // LLVM's estimate of `1 / sqrt(x)` is NaN for zero and for infinity.
            module.mark_functions("reciprocal-estimates", "none");
            // Tuning for some AVX-512 CPUs would split our vectors in two.
            module
                .mark_functions("prefer-vector-width", &(self.target.vector_bytes * 8).to_string());
        }
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub(super) fn optimize(&self, module: &Module) -> Result<()> {
        // LLVM's vectorizers would turn rows that run side by side into gathers, at a third of
        // the speed. Our own gathers must still become instructions, so this holds for them alone.
        const NO_GATHERS: &str = ",+prefer-no-gather,+prefer-no-scatter";
        let avoids_gathers = self.target.has_gather && self.effort == Effort::AfterPolyhex;
        let change_features = |change: fn(&str) -> String| {
            if avoids_gathers {
                module.change_attribute("target-features", |own| change(own.unwrap_or_default()));
            }
        };
        change_features(|own| format!("{own}{NO_GATHERS}"));
        spare_large_functions(module);
        for function in module.functions().filter(|_| !self.target.is_hexagon()) {
            // SAFETY: the function is the live module's.
            unsafe { _ = LLVMIsDeclaration(function) == 0 && spare_wrapping_loops(function) };
        }
        self.run(module, c"default<O3>")?;
        if self.target.is_hexagon() && self.effort == Effort::AfterPolyhex {
            // The optimizer hides a constant offset in an `or`, where no addressing mode finds it.
            self.run(module, c"function(separate-const-offset-from-gep,early-cse)")?;
        }
        change_features(|own| own.replace(NO_GATHERS, ""));
        module.reported_errors()
    }

    /// Runs passes, given as in `opt -passes`.
    pub(super) fn run(&self, module: &Module, passes: &CStr) -> Result<()> {
        let interleaves = !self.target.is_hexagon() && self.effort == Effort::Alone;
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopInterleaving(options, interleaves.into());
            let error = LLVMRunPasses(module.raw, passes.as_ptr(), self.raw, options);
            LLVMDisposePassBuilderOptions(options);
            jit::check(error)
        }
    }

    /// An object file, or its assembly.
    pub fn emit(&self, module: &Module, assembly: bool) -> Result<Vec<u8>> {
        let form = if assembly {
            LLVMCodeGenFileType::LLVMAssemblyFile
        } else {
            LLVMCodeGenFileType::LLVMObjectFile
        };
        let (mut buffer, mut message) = (ptr::null_mut(), ptr::null_mut());
        let bytes = unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(
                self.raw,
                module.raw,
                form,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::new(take_message(message)));
            }
            let bytes =
                slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer))
                    .to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        };
        module.reported_errors().map(|()| bytes)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

/// Has LLVM optimize the largest functions for size, since its unroller takes quadratic time.
fn spare_large_functions(module: &Module) {
    const MOST_BLOCKS: u32 = 600;
    for function in module.functions() {
        unsafe {
            if LLVMCountBasicBlocks(function) > MOST_BLOCKS {
                set_flag(function, "optsize");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use llvm_sys::target::*;

    #[test]
    fn each_target_states_the_layout_of_its_back_end() {
        for name in Target::names() {
            let target = Target::new(&name, 128).unwrap();
            let machine = Machine::new(&target, Effort::None).unwrap();
            // SAFETY: the machine is alive, and the rest is freed after its last use.
            unsafe {
                let (context, layout) =
                    (LLVMContextCreate(), LLVMCreateTargetDataLayout(machine.raw));
                assert_eq!(
                    target.data_layout(),
                    take_message(LLVMCopyStringRepOfTargetData(layout))
                );
                for bits in 1..=1024 {
                    let alignment =
                        LLVMABIAlignmentOfType(layout, LLVMIntTypeInContext(context, bits));
                    assert_eq!(target.integer_alignment(bits), alignment, "i{bits} on {name}");
                }
                LLVMDisposeTargetData(layout);
                LLVMContextDispose(context);
            }
        }
    }
}
