//! LLVM calls the C library by itself, such as `sincos` for a sine beside a cosine. If the module
//! defines that name, the call would reach the module's own symbol.

use super::{Machine, Module, instruction::name_of};
use crate::Result;
use llvm_sys::{LLVMLinkage, core::*, object::*, prelude::*};
use std::{collections::HashSet, ffi::CStr, ptr};

unsafe extern "C" {
    fn polyhexHasLibraryName(symbol: LLVMValueRef) -> bool;
    fn polyhexHasLibraryPrototype(symbol: LLVMValueRef) -> bool;
}

/// The definitions that have the name of a function that LLVM knows.
fn namesakes(module: &Module) -> Vec<LLVMValueRef> {
    let is_namesake =
        |&symbol: &_| unsafe { LLVMIsDeclaration(symbol) == 0 && polyhexHasLibraryName(symbol) };
    module.symbols().filter(is_namesake).collect()
}

/// The optimizer can do without any function.
pub fn withhold_from_optimizer(module: &Module) {
    for symbol in namesakes(module) {
        module.mark_functions(&format!("no-builtin-{}", unsafe { name_of(symbol) }), "");
    }
}

/// A definition that the code generator would call by mistake. Only generating code tells.
///
/// One that has the library's prototype stands in for the library, except in its own code.
pub fn mistaken(module: &Module, machine: &Machine) -> Result<Option<String>> {
    let (mut strangers, mut stand_ins) = (Vec::new(), Vec::new());
    for symbol in namesakes(module) {
        let (name, fits) = unsafe { (name_of(symbol), polyhexHasLibraryPrototype(symbol)) };
        if fits || name.starts_with("__") { &mut stand_ins } else { &mut strangers }.push(name);
    }
    let trials = stand_ins.chunks(1).map(|name| (name, true)).chain([(&strangers[..], false)]);
    for (names, alone) in trials.filter(|(names, _)| !names.is_empty()) {
        let called = symbols_without(module, machine, names, alone)?;
        if let Some(name) = names.iter().find(|&name| called.contains(name)) {
            return Ok(Some(name.clone()));
        }
    }
    Ok(None)
}

/// The symbols of an object in which the definitions of `names` are called otherwise. With `alone`
/// it has only those, and what they use.
fn symbols_without(
    module: &Module,
    machine: &Machine,
    names: &[String],
    alone: bool,
) -> Result<HashSet<String>> {
    let copy = module.copy();
    for symbol in copy.symbols() {
        unsafe {
            let name = name_of(symbol);
            if names.contains(&name) {
                let other = format!("{name}.own");
                LLVMSetValueName2(symbol, other.as_ptr().cast(), other.len());
            } else if alone && LLVMIsDeclaration(symbol) == 0 && !name.starts_with("llvm.") {
                LLVMSetLinkage(symbol, LLVMLinkage::LLVMInternalLinkage);
            }
        }
    }
    machine.run(&copy, c"globaldce")?;
    Ok(symbols_of(&machine.emit(&copy, false)?))
}

fn symbols_of(object: &[u8]) -> HashSet<String> {
    let mut names = HashSet::new();
    // SAFETY: `object` is one that LLVM has just written, and outlives the buffer that borrows it.
    unsafe {
        let (start, mut message) = (object.as_ptr().cast(), ptr::null_mut());
        let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, object.len(), c"".as_ptr(), 0);
        let binary = LLVMCreateBinary(buffer, ptr::null_mut(), &mut message);
        let symbol = LLVMObjectFileCopySymbolIterator(binary);
        while LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol) == 0 {
            names.insert(CStr::from_ptr(LLVMGetSymbolName(symbol)).to_string_lossy().into_owned());
            LLVMMoveToNextSymbol(symbol);
        }
        LLVMDisposeSymbolIterator(symbol);
        LLVMDisposeBinary(binary);
        LLVMDisposeMemoryBuffer(buffer);
    }
    names
}
