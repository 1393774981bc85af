//! A translation unit, as LLVM IR.

use super::{Function, Value, list, present};
use llvm_sys::{
    analysis::{LLVMVerifierFailureAction, LLVMVerifyModule},
    bit_reader::LLVMParseBitcodeInContext2,
    bit_writer::LLVMWriteBitcodeToMemoryBuffer,
    core::*,
    error::LLVMConsumeError,
    prelude::*,
    target::{LLVMGetModuleDataLayout, LLVMPointerSize},
    target_machine::*,
    transforms::pass_builder::*,
};
use std::{
    ffi::{CStr, CString, c_void},
    ptr, slice,
};

/// One C file, as clang's front end leaves it.
pub struct Unit {
    /// It has a context of its own.
    pub(super) raw: LLVMModuleRef,
}

impl Unit {
    /// `None` unless this LLVM can read the bitcode.
    pub fn parse(bitcode: &[u8]) -> Option<Self> {
        // Without a handler, LLVM would exit on an error.
        extern "C" fn ignore(_: LLVMDiagnosticInfoRef, _: *mut c_void) {}
        let mut raw = ptr::null_mut();
        unsafe {
            let context = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(context, Some(ignore), ptr::null_mut());
            let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, length, c"".as_ptr(), 0);
            let failed = LLVMParseBitcodeInContext2(context, buffer, &mut raw) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed {
                LLVMContextDispose(context);
            }
            (!failed).then(|| Self { raw })
        }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let (start, length) = (LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer));
            let bytes = slice::from_raw_parts(start, length).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    pub fn is_valid(&self) -> bool {
        let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
        unsafe { LLVMVerifyModule(self.raw, action, ptr::null_mut()) == 0 }
    }

    /// Whether the file itself defines a function or a variable of this name.
    pub fn defines(&self, name: &str) -> bool {
        let Ok(name) = CString::new(name) else { return false };
        unsafe {
            [LLVMGetNamedFunction, LLVMGetNamedGlobal]
                .into_iter()
                .filter_map(|find| present(find(self.raw, name.as_ptr())))
                .any(|symbol| {
                    LLVMIsDeclaration(symbol) == 0 && !Value(symbol).is_only_for_inlining()
                })
        }
    }

    pub(crate) fn host_cpu() -> String {
        unsafe {
            let raw = LLVMGetHostCPUName();
            let name = CStr::from_ptr(raw).to_string_lossy().into();
            LLVMDisposeMessage(raw);
            name
        }
    }

    pub(crate) fn triple(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into()
    }

    pub(crate) fn pointer_bits(&self) -> u32 {
        8 * unsafe { LLVMPointerSize(LLVMGetModuleDataLayout(self.raw)) }
    }

    /// The functions that have a body, and whose code this file emits.
    pub(crate) fn definitions(&self) -> Vec<Function> {
        let all = list(unsafe { LLVMGetFirstFunction(self.raw) }, LLVMGetNextFunction);
        let is_defined = |&it: &_| unsafe { LLVMIsDeclaration(it) } == 0;
        let defined = all.into_iter().filter(is_defined).map(Value);
        defined.filter(|it| !it.is_only_for_inlining()).map(Function).collect()
    }

    pub(crate) fn append_assembly(&self, text: &str) {
        unsafe { LLVMAppendModuleInlineAsm(self.raw, text.as_ptr().cast(), text.len()) }
    }

    /// Runs passes, given as in `opt -passes`.
    pub(crate) fn run(&self, passes: &CStr) {
        with_options(|options| unsafe {
            LLVMRunPasses(self.raw, passes.as_ptr(), ptr::null_mut(), options)
        });
    }
}

impl Function {
    /// Runs function passes, given as in `opt -passes`.
    pub fn run(self, passes: &CStr) {
        with_options(|options| unsafe {
            LLVMRunPassesOnFunction(self.0.0, passes.as_ptr(), ptr::null_mut(), options)
        });
    }

    /// Like [`Function::run`], with the costs of the function's processor if its back end is initialized.
    pub fn run_for_target(self, passes: &CStr) {
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        unsafe {
            let triple = LLVMGetTarget(LLVMGetGlobalParent(self.0.0));
            if LLVMGetTargetFromTriple(triple, &mut target, &mut message) != 0 {
                LLVMDisposeMessage(message);
                return self.run(passes);
            }
            let settings = LLVMCreateTargetMachineOptions();
            let machine = LLVMCreateTargetMachineWithOptions(target, triple, settings);
            with_options(|options| {
                LLVMRunPassesOnFunction(self.0.0, passes.as_ptr(), machine, options)
            });
            LLVMDisposeTargetMachine(machine);
            LLVMDisposeTargetMachineOptions(settings);
        }
    }
}

fn with_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> llvm_sys::error::LLVMErrorRef) {
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        let error = present(run(options)).map(|error| LLVMConsumeError(error));
        LLVMDisposePassBuilderOptions(options);
        assert!(error.is_none(), "LLVM cannot parse a list of passes");
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(LLVMGetModuleContext(self.raw)) }
    }
}
