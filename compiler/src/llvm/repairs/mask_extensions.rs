//! With AVX-512, a move such as `kmovb` clears the upper lanes of a mask. LLVM takes it for a plain copy, and
//! leaves it out if its result is spilled. A masked access then touches elements that it should not.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

/// Makes an access to 8 bytes one to 16 with an extended mask, as the back end would.
pub unsafe fn widen_access(
    module: &Module,
    builder: LLVMBuilderRef,
    access: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let name = ["llvm.masked.load", "llvm.masked.store"]
            .into_iter()
            .find(|name| called_intrinsic(access) == Some(intrinsic(name)))?;
        let (is_load, [first, second, third]) = (name.ends_with("load"), operands(access));
        let [bytes, start, mask] =
            if is_load { [third, first, second] } else { [first, second, third] };
        (lanes(bytes)? == (8, 8) && LLVMIsConstant(mask) == 0).then_some(())?;

        let resized = |vector, count| {
            let mut picks =
                Vec::from_iter((0..count).map(|lane| LLVMConstInt(module.word(), lane, 0)));
            let picks = LLVMConstVector(picks.as_mut_ptr(), count as u32);
            LLVMBuildShuffleVector(
                builder,
                vector,
                LLVMGetPoison(LLVMTypeOf(vector)),
                picks,
                UNNAMED,
            )
        };
        let (bytes, mask) = (resized(bytes, 16), extended(builder, mask, 16)?);
        let arguments = if is_load { [start, mask, bytes] } else { [bytes, start, mask] };
        let wide = call(module, builder, name, &[LLVMTypeOf(bytes), LLVMTypeOf(start)], arguments);
        LLVMSetInstrParamAlignment(wide, if is_load { 1 } else { 2 }, 1);
        Some(if is_load { resized(wide, 8) } else { wide })
    }
}

/// Replaces a shuffle that appends zeros to a mask.
pub unsafe fn to_assembly(builder: LLVMBuilderRef, shuffle: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(shuffle) == LLVMOpcode::LLVMShuffleVector).then_some(())?;
        let [mask, others] = operands(shuffle);
        let ((count, 1), (kept, _)) = (lanes(shuffle)?, lanes(mask)?) else { return None };
        let is_in_place = |lane: u32| match u32::try_from(LLVMGetMaskValue(shuffle, lane)) {
            Ok(pick) if lane < kept => pick == lane,
            pick => pick.is_ok_and(|pick| pick >= kept),
        };
        (LLVMIsConstant(others) != 0 && LLVMIsNull(others) != 0 && (0..count).all(is_in_place))
            .then(|| extended(builder, mask, count))?
    }
}

/// `mask` with zeros up to `count` lanes, if one move does that.
unsafe fn extended(
    builder: LLVMBuilderRef,
    mask: LLVMValueRef,
    count: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        let text = match (lanes(mask)?.0, count) {
            (8, 16 | 32 | 64) => c"kmovb $1, $0",
            (16, 32 | 64) => c"kmovw $1, $0",
            (32, 64) => c"kmovd $1, $0",
            _ => return None,
        };
        let mut narrow = LLVMTypeOf(mask);
        let signature = LLVMFunctionType(LLVMVectorType(element(narrow), count), &mut narrow, 1, 0);
        Some(pure_assembly(builder, signature, text, c"=k,k", &mut [mask]))
    }
}
