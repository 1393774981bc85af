//! An LLVM module, with the context that owns it.

use super::{Machine, instruction::list, take_message};
use crate::{Error, Result, diagnostics, ffi::borrow_context};
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMDiagnosticSeverity,
    analysis::{LLVMVerifierFailureAction, LLVMVerifyModule},
    core::*,
    ir_reader::LLVMParseIRInContext2,
    prelude::*,
};
use mlir_sys::mlirTranslateModuleToLLVMIR;
use std::{cell::RefCell, ffi::c_void, ptr, rc::Rc, slice};

/// `raw` belongs to `context`, which frees it once the module and all its copies are dropped.
pub struct Module {
    context: Rc<Context>,
    pub(super) raw: LLVMModuleRef,
}

/// It frees its modules.
struct Context {
    raw: LLVMContextRef,
    /// What the back end reports. Without a handler LLVM would exit.
    errors: RefCell<Vec<String>>,
}

impl Module {
    /// Translates a module in the LLVM dialect, and marks its functions with the machine's features.
    pub(super) fn translate(source: &mut melior::ir::Module, machine: &Machine) -> Result<Self> {
        // The translation folds sizes and offsets, so it must know the layout from the start.
        let layout = machine.target().data_layout();
        diagnostics::inspect(source, |root| {
            root.set_attr("llvm.data_layout", root.ctx().string_attr(layout));
            Ok(())
        })?;
        let context = source.context();
        let context = borrow_context(&context);
        melior::utility::register_all_llvm_translations(context);
        let mut module = Self {
            context: Rc::new(Context {
                raw: unsafe { LLVMContextCreate() },
                errors: RefCell::default(),
            }),
            raw: ptr::null_mut(),
        };
        // SAFETY: `errors` stays at its address in the `Rc` until LLVM's context is disposed of.
        unsafe {
            LLVMContextSetDiagnosticHandler(
                module.context.raw,
                Some(record),
                (&raw const module.context.errors).cast_mut().cast(),
            )
        };
        diagnostics::collect(context, || {
            module.raw = unsafe {
                mlirTranslateModuleToLLVMIR(
                    source.as_operation().to_raw(),
                    module.context.raw.cast(),
                )
            }
            .cast();
            (!module.raw.is_null()).then_some(())
        })?;
        machine.describe_in(&module);
        module.verify().map(|()| module)
    }

    pub(super) fn parse(text: &[u8]) -> Result<Self> {
        let context = Context { raw: unsafe { LLVMContextCreate() }, errors: RefCell::default() };
        let mut module = Self { context: Rc::new(context), raw: ptr::null_mut() };
        let mut message = ptr::null_mut();
        unsafe {
            let (start, name) = (text.as_ptr().cast(), c"".as_ptr());
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, text.len(), name);
            let failed =
                LLVMParseIRInContext2(module.context.raw, buffer, &mut module.raw, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed == 0 { Ok(module) } else { Err(Error::new(take_message(message))) }
        }
    }

    fn verify(&self) -> Result<()> {
        let mut message = ptr::null_mut();
        let broken = unsafe {
            LLVMVerifyModule(
                self.raw,
                LLVMVerifierFailureAction::LLVMReturnStatusAction,
                &mut message,
            )
        };
        let message = unsafe { take_message(message) };
        if broken == 0 {
            Ok(())
        } else {
            Err(Error::new(format!("the module is not valid LLVM IR: {message}")))
        }
    }

    pub fn text(&self) -> String {
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = LLVMValueRef> {
        unsafe { list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction) }
    }

    /// The functions that have a body.
    pub(super) fn definitions(&self) -> impl Iterator<Item = LLVMValueRef> {
        self.functions().filter(|&function| unsafe { LLVMIsDeclaration(function) } == 0)
    }

    /// The functions and the global variables.
    pub(super) fn symbols(&self) -> impl Iterator<Item = LLVMValueRef> {
        self.functions().chain(unsafe { list(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal) })
    }

    pub(super) fn copy(&self) -> Self {
        Self { context: self.context.clone(), raw: unsafe { LLVMCloneModule(self.raw) } }
    }

    pub(super) fn instructions(&self) -> Vec<LLVMValueRef> {
        unsafe {
            self.functions()
                .flat_map(|function| list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock))
                .flat_map(|block| list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
                .collect()
        }
    }

    /// Offers each instruction to `replace`, with a builder that stands before it, and puts the
    /// value that it returns in the instruction's place.
    ///
    /// # Safety
    ///
    /// `replace` must erase nothing, since the instructions are listed beforehand. What it returns
    /// must be another value, of the instruction's type.
    pub(super) unsafe fn rewrite(
        &self,
        replace: impl Fn(LLVMBuilderRef, LLVMValueRef) -> Option<LLVMValueRef>,
    ) {
        unsafe {
            let builder = LLVMCreateBuilderInContext(self.context.raw);
            for instruction in self.instructions() {
                LLVMPositionBuilderBefore(builder, instruction);
                if let Some(value) = replace(builder, instruction) {
                    LLVMReplaceAllUsesWith(instruction, value);
                    LLVMInstructionEraseFromParent(instruction);
                }
            }
            LLVMDisposeBuilder(builder);
        }
    }

    /// The type `i32`.
    pub(super) fn word(&self) -> LLVMTypeRef {
        unsafe { LLVMInt32TypeInContext(self.context.raw) }
    }

    /// Gives every function that has a body the attribute `key`, unless it has its own.
    pub(super) fn mark_functions(&self, key: &str, value: &str) {
        self.change_attribute(key, |own| own.unwrap_or(value).to_owned());
    }

    /// Sets the attribute `key` of every function that has a body, from the value that it has.
    pub(super) fn change_attribute(&self, key: &str, change: impl Fn(Option<&str>) -> String) {
        let (name, length, at) =
            (key.as_ptr().cast(), key.len() as u32, LLVMAttributeFunctionIndex);
        for function in self.definitions() {
            unsafe {
                let own = LLVMGetStringAttributeAtIndex(function, at, name, length);
                let own = (!own.is_null()).then(|| {
                    let mut size = 0;
                    let text = LLVMGetStringAttributeValue(own, &mut size);
                    String::from_utf8_lossy(match size {
                        0 => &[],
                        _ => slice::from_raw_parts(text.cast(), size as usize),
                    })
                });
                let value = change(own.as_deref());
                let (text, size) = (value.as_ptr().cast(), value.len() as u32);
                let attribute =
                    LLVMCreateStringAttribute(self.context.raw, name, length, text, size);
                LLVMAddAttributeAtIndex(function, at, attribute);
            }
        }
    }

    pub(super) fn reported_errors(&self) -> Result<()> {
        self.context.errors.take().first().map_or(Ok(()), |error| {
            Err(Error::new(format!("LLVM cannot compile this module: {error}")))
        })
    }
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: only LLVM calls this, with the `errors` of the context that reports.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let errors = &*errors.cast::<RefCell<Vec<String>>>();
            errors.borrow_mut().push(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(self.raw) }
    }
}
