//! Has the function that frees a module's kept workspace run when its object is unloaded.
//!
//! Through the C API, `llvm.global_dtors` would become the section `.dtors`, which lld does not run.

use super::{Module, instruction::name_of};
use llvm_sys::{LLVMLinkage, core::*, prelude::*};
use polyhex_llvm::DESTRUCTOR;

unsafe extern "C" {
    fn polyhexKeepGlobal(global: LLVMValueRef);
}

pub fn register(module: &Module) {
    unsafe {
        for function in module.definitions().filter(|&it| name_of(it) == DESTRUCTOR) {
            let entry = LLVMAddGlobal(module.raw, LLVMTypeOf(function), c"".as_ptr());
            LLVMSetInitializer(entry, function);
            LLVMSetLinkage(entry, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetSection(entry, c".fini_array".as_ptr());
            polyhexKeepGlobal(entry);
        }
    }
}
