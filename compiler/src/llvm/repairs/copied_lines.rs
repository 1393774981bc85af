//! Hexagon's packetizer lets a vector store share the packet of a `.cur` load, even if the store's address is
//! the register that the load increments. The store then sees the old address.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

/// A load can add up to so many vectors to its address.
const LONGEST_INCREMENT: u64 = 4;

/// Hides the address of a store that copies a vector to a line nearby.
pub unsafe fn hide_address(
    builder: LLVMBuilderRef,
    store: LLVMValueRef,
    vector_bytes: u64,
) -> Option<LLVMValueRef> {
    unsafe {
        let is_predicated = || {
            called_intrinsic(store).is_some()
                && name_of(LLVMGetCalledValue(store)).starts_with("llvm.hexagon.V6.vS32b.")
                && LLVMGetNumArgOperands(store) == 3
        };
        let mut value = match LLVMGetInstructionOpcode(store) {
            LLVMOpcode::LLVMStore => LLVMGetOperand(store, 0),
            _ => is_predicated().then(|| LLVMGetOperand(store, 2))?,
        };
        while !LLVMIsABitCastInst(value).is_null() {
            value = LLVMGetOperand(value, 0);
        }
        lanes(value).filter(|_| !LLVMIsALoadInst(value).is_null())?;
        let address = LLVMGetOperand(store, 1);
        let [(source, from), (target, to)] =
            [LLVMGetOperand(value, 0), address].map(|it| base_and_offset(it));
        if source == target
            && (vector_bytes..=LONGEST_INCREMENT * vector_bytes).contains(&from.abs_diff(to))
        {
            LLVMSetOperand(store, 1, hidden(builder, address));
        }
        None
    }
}

unsafe fn base_and_offset(mut address: LLVMValueRef) -> (LLVMValueRef, i64) {
    unsafe {
        let mut offset = 0i64;
        while !LLVMIsAGetElementPtrInst(address).is_null()
            && LLVMGetNumOperands(address) == 2
            && let [base, bytes] = operands(address)
            && !LLVMIsAConstantInt(bytes).is_null()
        {
            // The optimizer counts each constant offset in bytes.
            (address, offset) = (base, offset.wrapping_add(LLVMConstIntGetSExtValue(bytes)));
        }
        (address, offset)
    }
}
