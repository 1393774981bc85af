//! In LLVM IR a mask lies in memory, and casts to an integer, as one bit for each lane. Hexagon's back
//! end moves the bits of the predicate register instead, of which a lane may have several. The optimizer
//! makes such masks out of the bits of integers.
//!
//! Lanes of odd widths, such as `i3`, are packed too. Every back end may access the wrong bytes for them.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, prelude::*, *};

/// Loads and stores an array or a struct that holds packed lanes field by field, so that the other
/// repairs see them.
pub unsafe fn split_aggregate(
    builder: LLVMBuilderRef,
    access: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let (value, address) = match LLVMGetInstructionOpcode(access) {
            LLVMOpcode::LLVMLoad => (access, LLVMGetOperand(access, 0)),
            LLVMOpcode::LLVMStore => (LLVMGetOperand(access, 0), LLVMGetOperand(access, 1)),
            _ => return None,
        };
        let (ty, stored) = (LLVMTypeOf(value), (value != access).then_some(value));
        let is_volatile = LLVMGetVolatile(access);
        (fields(ty).into_iter().any(|field| holds_packed(field)))
            .then(|| access_fields(builder, ty, address, stored, is_volatile))
    }
}

/// Returns the loaded value, or the last store.
unsafe fn access_fields(
    builder: LLVMBuilderRef,
    ty: LLVMTypeRef,
    address: LLVMValueRef,
    stored: Option<LLVMValueRef>,
    is_volatile: LLVMBool,
) -> LLVMValueRef {
    unsafe {
        let fields = fields(ty);
        if fields.is_empty() {
            let access = match stored {
                Some(value) => LLVMBuildStore(builder, value, address),
                None => LLVMBuildLoad2(builder, ty, address, UNNAMED),
            };
            LLVMSetAlignment(access, 1);
            LLVMSetVolatile(access, is_volatile);
            return access;
        }
        let word = LLVMInt32TypeInContext(LLVMGetTypeContext(ty));
        (0..).zip(fields).fold(LLVMGetPoison(ty), |whole, (number, field)| {
            let mut path = [0, number].map(|step| constant(word, step));
            let place = LLVMBuildGEP2(builder, ty, address, path.as_mut_ptr(), 2, UNNAMED);
            let part = stored.map(|value| LLVMBuildExtractValue(builder, value, number, UNNAMED));
            let done = access_fields(builder, field, place, part, is_volatile);
            match stored {
                Some(_) => done,
                None => LLVMBuildInsertValue(builder, whole, done, number, UNNAMED),
            }
        })
    }
}

/// Empty unless `ty` is an array or a struct.
unsafe fn fields(ty: LLVMTypeRef) -> Vec<LLVMTypeRef> {
    unsafe {
        match LLVMGetTypeKind(ty) {
            LLVMTypeKind::LLVMArrayTypeKind => {
                vec![LLVMGetElementType(ty); LLVMGetArrayLength2(ty) as usize]
            }
            LLVMTypeKind::LLVMStructTypeKind => (0..LLVMCountStructElementTypes(ty))
                .map(|number| LLVMStructGetTypeAtIndex(ty, number))
                .collect(),
            _ => Vec::new(),
        }
    }
}

unsafe fn holds_packed(ty: LLVMTypeRef) -> bool {
    unsafe {
        packed_type(LLVMGetPoison(ty)).is_some()
            || fields(ty).into_iter().any(|field| holds_packed(field))
    }
}

/// If single lanes are read of a mask that is loaded or cast, the mask itself need not be built.
pub unsafe fn take_bit_from_byte(
    builder: LLVMBuilderRef,
    extract: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(extract) == LLVMOpcode::LLVMExtractElement).then_some(())?;
        let [mask, lane] = operands(extract);
        let (count, 1) = lanes(mask).filter(|(count, _)| count % 8 == 0)? else { return None };
        let byte = LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(mask)));
        let packed = LLVMVectorType(byte, count / 8);
        let bytes = if !LLVMIsABitCastInst(mask).is_null() {
            LLVMBuildBitCast(builder, LLVMGetOperand(mask, 0), packed, UNNAMED)
        } else if !LLVMIsALoadInst(mask).is_null() {
            LLVMPositionBuilderBefore(builder, mask);
            let load = LLVMBuildLoad2(builder, packed, LLVMGetOperand(mask, 0), UNNAMED);
            LLVMSetAlignment(load, LLVMGetAlignment(mask));
            LLVMPositionBuilderBefore(builder, extract);
            load
        } else {
            return None;
        };
        let by_eight =
            |opcode| LLVMBuildBinOp(builder, opcode, lane, constant(LLVMTypeOf(lane), 8), UNNAMED);
        let own = LLVMBuildExtractElement(builder, bytes, by_eight(LLVMOpcode::LLVMUDiv), UNNAMED);
        let place = LLVMBuildIntCast2(builder, by_eight(LLVMOpcode::LLVMURem), byte, 0, UNNAMED);
        let lowest = LLVMBuildLShr(builder, own, place, UNNAMED);
        Some(LLVMBuildTrunc(builder, lowest, LLVMTypeOf(extract), UNNAMED))
    }
}

/// Loads and stores an integer in place of packed lanes.
pub unsafe fn access_as_integer(
    module: &Module,
    builder: LLVMBuilderRef,
    access: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let like_access = |new| {
            LLVMSetAlignment(new, LLVMGetAlignment(access));
            LLVMSetVolatile(new, LLVMGetVolatile(access));
            new
        };
        match LLVMGetInstructionOpcode(access) {
            LLVMOpcode::LLVMLoad => {
                let (packed, [address]) = (packed_type(access)?, operands(access));
                // A load of part of a byte takes the rest for zeros, which they need not be.
                let width = LLVMGetIntTypeWidth(packed).next_multiple_of(8);
                let bytes = LLVMIntTypeInContext(LLVMGetTypeContext(packed), width);
                let all = like_access(LLVMBuildLoad2(builder, bytes, address, UNNAMED));
                let bits = LLVMBuildTruncOrBitCast(builder, all, packed, UNNAMED);
                Some(LLVMBuildBitCast(builder, bits, LLVMTypeOf(access), UNNAMED))
            }
            LLVMOpcode::LLVMStore => {
                let [mask, address] = operands(access);
                let bits = pack(module, builder, mask)?;
                Some(like_access(LLVMBuildStore(builder, bits, address)))
            }
            _ => None,
        }
    }
}

/// Casts between packed lanes and their bits, lane by lane.
pub unsafe fn cast_by_lanes(
    module: &Module,
    builder: LLVMBuilderRef,
    cast: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(cast) == LLVMOpcode::LLVMBitCast).then_some(())?;
        let ([source], ty) = (operands(cast), LLVMTypeOf(cast));
        let packed = packed_type(source).xor(packed_type(cast))?;
        if let Some(bits) = pack(module, builder, source) {
            return Some(LLVMBuildBitCast(builder, bits, ty, UNNAMED));
        }
        let (count, width) = lanes(cast)?;
        let (numbers, place) = (0..count, |number| constant(packed, number * width));
        let lane = |number| constant(module.word(), number);
        let bits = LLVMBuildBitCast(builder, source, packed, UNNAMED);
        Some(numbers.fold(LLVMGetPoison(ty), |mask, number| {
            let lowest = LLVMBuildLShr(builder, bits, place(number), UNNAMED);
            let bit = LLVMBuildTruncOrBitCast(builder, lowest, element(ty), UNNAMED);
            LLVMBuildInsertElement(builder, mask, bit, lane(number), UNNAMED)
        }))
    }
}

/// The bits of packed lanes. A cast of a constant would be no instruction, and escape the repairs.
unsafe fn pack(
    module: &Module,
    builder: LLVMBuilderRef,
    vector: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let (packed, (count, width)) = (packed_type(vector)?, lanes(vector)?);
        Some((0..count).fold(LLVMConstNull(packed), |bits, number| {
            let lane =
                LLVMBuildExtractElement(builder, vector, constant(module.word(), number), UNNAMED);
            let lane = LLVMBuildZExtOrBitCast(builder, lane, packed, UNNAMED);
            let placed = LLVMBuildShl(builder, lane, constant(packed, number * width), UNNAMED);
            LLVMBuildOr(builder, bits, placed, UNNAMED)
        }))
    }
}

/// A mask that is built lane by lane may become such a cast again, or a register of bytes, which has
/// a fault of its own. So integers are inserted, and then tested.
pub unsafe fn insert_as_integer(
    builder: LLVMBuilderRef,
    insert: LLVMValueRef,
    register_bits: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(insert) == LLVMOpcode::LLVMInsertElement).then_some(())?;
        // Shorter masks are in scalar predicates.
        let (count @ 9.., 1) = lanes(insert)? else { return None };
        let [mask, bit, lane] = operands(insert);
        let bits = (register_bits / count.next_power_of_two()).clamp(8, 32);
        let integer = LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(bit)), bits);
        let zeros = LLVMConstNull(LLVMVectorType(integer, count));
        let is_test = !LLVMIsAICmpInst(mask).is_null()
            && LLVMGetICmpPredicate(mask) == LLVMIntPredicate::LLVMIntNE
            && LLVMGetOperand(mask, 1) == zeros;
        let others = match is_test {
            true => LLVMGetOperand(mask, 0),
            false => LLVMBuildZExt(builder, mask, LLVMTypeOf(zeros), UNNAMED),
        };
        let own = LLVMBuildZExt(builder, bit, integer, UNNAMED);
        let all = LLVMBuildInsertElement(builder, others, own, lane, UNNAMED);
        Some(LLVMBuildICmp(builder, LLVMIntPredicate::LLVMIntNE, all, zeros, UNNAMED))
    }
}

/// Whether a load ends inside a byte. The optimizer makes one of a load whose last lanes are unused.
pub unsafe fn loads_part_of_a_byte(instruction: LLVMValueRef) -> bool {
    unsafe {
        !LLVMIsALoadInst(instruction).is_null()
            && lanes(instruction).is_some_and(|(count, width)| count * width % 8 != 0)
    }
}

/// Whether a load, store or cast is of packed lanes other than a mask's.
pub unsafe fn has_odd_lanes(instruction: LLVMValueRef) -> bool {
    unsafe {
        let first = (LLVMGetNumOperands(instruction) > 0).then(|| LLVMGetOperand(instruction, 0));
        let mut widths = first.into_iter().chain([instruction]).filter_map(|value| lanes(value));
        widths.any(|(_, width)| width > 1 && is_packed(width))
    }
}

fn is_packed(width: u32) -> bool {
    width < 8 || !width.is_power_of_two()
}

/// The integer type with the bits of all lanes, if `value` is a vector of packed lanes.
unsafe fn packed_type(value: LLVMValueRef) -> Option<LLVMTypeRef> {
    unsafe {
        let (count, width) = lanes(value).filter(|&(_, width)| is_packed(width))?;
        Some(LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), count * width))
    }
}
