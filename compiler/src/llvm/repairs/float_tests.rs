//! Hexagon's back end selects by a float comparison as if no operand were NaN, and makes a minimum or
//! maximum of it, which also loses the sign of zero.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMTypeKind::*, core::*, prelude::*};

/// The outcomes for which a predicate holds are the bits of its number.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;

/// Compares with intrinsics, which no pattern of the back end looks through.
pub unsafe fn to_intrinsics(
    module: &Module,
    builder: LLVMBuilderRef,
    test: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(test) == LLVMOpcode::LLVMFCmp).then_some(())?;
        let [mut a, mut b] = operands(test);
        let ty = LLVMTypeOf(a);
        let format = match LLVMGetTypeKind(ty) {
            LLVMDoubleTypeKind => "df",
            LLVMFloatTypeKind | LLVMHalfTypeKind | LLVMBFloatTypeKind => {
                let single = LLVMFloatTypeInContext(LLVMGetTypeContext(ty));
                [a, b] = [a, b].map(|side| LLVMBuildFPCast(builder, side, single, UNNAMED));
                "sf"
            }
            _ => return None,
        };
        let compare = |relation: &str, sides| {
            let name = format!("llvm.hexagon.F2.{format}cmp{relation}");
            let word = call(module, builder, &name, &[], sides);
            LLVMBuildICmp(
                builder,
                LLVMIntPredicate::LLVMIntNE,
                word,
                LLVMConstNull(module.word()),
                UNNAMED,
            )
        };
        let outcomes = LLVMGetFCmpPredicate(test) as u32;
        let mut negated = outcomes & UNORDERED != 0;
        let holds = match (if negated { !outcomes } else { outcomes }) & (EQUAL | GREATER | LESS) {
            0 => return None,
            EQUAL => compare("eq", [a, b]),
            GREATER => compare("gt", [a, b]),
            LESS => compare("gt", [b, a]),
            ordered if ordered == GREATER | EQUAL => compare("ge", [a, b]),
            ordered if ordered == LESS | EQUAL => compare("ge", [b, a]),
            ordered if ordered == LESS | GREATER => {
                LLVMBuildOr(builder, compare("gt", [a, b]), compare("gt", [b, a]), UNNAMED)
            }
            _ => {
                negated = !negated;
                compare("uo", [a, b])
            }
        };
        Some(if negated { LLVMBuildNot(builder, holds, UNNAMED) } else { holds })
    }
}
