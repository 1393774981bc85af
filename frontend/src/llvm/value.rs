//! Values, instructions and their types.

use super::{Block, Function, Opcode, Predicate, glue::*, list, present, text};
use llvm_sys::{
    LLVMAtomicOrdering, LLVMFastMathFlags, LLVMLinkage, LLVMRealPredicate, LLVMTypeKind::*,
    core::*, debuginfo::*, prelude::*, target::*,
};
use polyhex_ir::SourcePosition;
use std::{ffi::CStr, fmt, iter, path::Path, ptr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of 1, 8, 16, 32 or 64 bits.
    Int(u32),
    /// Of 32 or 64 bits.
    Float(u32),
    Pointer,
    Void,
    /// One that no kernel computes in.
    Other,
}

/// What one index of a `getelementptr` adds to the address.
pub enum Step {
    /// The offset of a struct's member.
    Member {
        bytes: u64,
        /// The member's size, if another is known to follow it.
        closed_size: Option<u64>,
    },
    Index {
        index: Value,
        bytes: u64,
        is_over_arrays: bool,
        /// That of the array type that it indexes, if it is not the first index.
        length: Option<u64>,
    },
}

impl Type {
    pub(super) fn of(raw: LLVMTypeRef) -> Self {
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMIntegerTypeKind => match LLVMGetIntTypeWidth(raw) {
                    bits @ (1 | 8 | 16 | 32 | 64) => Self::Int(bits),
                    _ => Self::Other,
                },
                LLVMFloatTypeKind => Self::Float(32),
                LLVMDoubleTypeKind => Self::Float(64),
                LLVMPointerTypeKind if LLVMGetPointerAddressSpace(raw) == 0 => Self::Pointer,
                LLVMVoidTypeKind => Self::Void,
                _ => Self::Other,
            }
        }
    }

    /// The size of a number.
    pub fn bytes(self) -> Option<u32> {
        match self {
            Self::Int(bits) | Self::Float(bits) => Some(bits.div_ceil(8)),
            _ => None,
        }
    }
}

/// A type, and while that is an array, the type of its elements.
fn nested_types(ty: LLVMTypeRef) -> impl Iterator<Item = LLVMTypeRef> {
    iter::successors(Some(ty), |&it| unsafe {
        (LLVMGetTypeKind(it) == LLVMArrayTypeKind).then(|| LLVMGetElementType(it))
    })
}

/// In MLIR's syntax. A kernel holds a pointer as its offset in a buffer.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(formatter, "i{bits}"),
            Self::Float(bits) => write!(formatter, "f{bits}"),
            Self::Pointer => formatter.write_str("index"),
            Self::Void | Self::Other => formatter.write_str("none"),
        }
    }
}

/// Of any value.
impl Value {
    fn is_a(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub fn ty(self) -> Type {
        Type::of(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        unsafe {
            let start = LLVMGetValueName2(self.0, &mut length);
            text(start, length)
        }
    }

    /// Of an instruction, or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        unsafe {
            if self.is_a(LLVMIsAInstruction) {
                Some(LLVMGetInstructionOpcode(self.0))
            } else {
                self.is_a(LLVMIsAConstantExpr).then(|| LLVMGetConstOpcode(self.0))
            }
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The block of an instruction.
    pub fn block(self) -> Option<Block> {
        self.is_a(LLVMIsAInstruction).then(|| Block(unsafe { LLVMGetInstructionParent(self.0) }))
    }

    pub fn is_argument(self) -> bool {
        self.is_a(LLVMIsAArgument)
    }

    pub fn is_global(self) -> bool {
        self.is_a(LLVMIsAGlobalVariable)
    }

    /// `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is_a(LLVMIsAUndefValue)
    }

    /// An integer constant, read as signed.
    pub fn as_int(self) -> Option<i64> {
        let is_small = self.is_a(LLVMIsAConstantInt) && self.ty() != Type::Other;
        is_small.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    /// The bits of a `float` or `double` constant.
    pub fn float_bits(self) -> Option<i64> {
        let Type::Float(bits) = self.ty() else { return None };
        self.is_a(LLVMIsAConstantFP).then_some(())?;
        unsafe {
            let word = LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(self.0)), bits);
            Self(LLVMConstBitCast(self.0, word)).as_int()
        }
    }

    /// Once for each use. It must not be a constant number.
    pub fn users(self) -> Vec<Self> {
        let uses = list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        uses.into_iter().map(|it| Self(unsafe { LLVMGetUser(it) })).collect()
    }

    /// The size of a global or local variable, if it is certain.
    pub fn variable_bytes(self) -> Option<u64> {
        Some(unsafe { polyhexVariableBytes(self.0) }).filter(|&bytes| bytes > 0)
    }

    pub fn dereferenceable_bytes(self) -> u64 {
        unsafe { polyhexDereferenceableBytes(self.0) }
    }

    /// The bits at an offset in a constant global.
    pub fn load_constant(self, offset: u64, bytes: u32) -> Option<i64> {
        Self(present(unsafe { polyhexLoadConstant(self.0, offset, bytes) })?).as_int()
    }

    /// Whether it is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        (self.is(Opcode::LLVMLoad) || self.is(Opcode::LLVMStore))
            && unsafe {
                LLVMGetVolatile(self.0) == 0
                    && LLVMGetOrdering(self.0) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            }
    }

    /// The function that a call names.
    pub fn callee(self) -> Option<Function> {
        let called = self.is(Opcode::LLVMCall).then(|| unsafe { LLVMGetCalledValue(self.0) })?;
        Self(called).is_a(LLVMIsAFunction).then_some(Function(Self(called)))
    }

    /// The name of the C library's function that a call reaches.
    pub fn library_callee(self) -> Option<String> {
        self.callee().filter(|_| unsafe { polyhexCallsLibrary(self.0) }).map(Function::name)
    }

    /// For a call of `llvm.NAME.TYPE`, the first word of NAME.
    pub fn intrinsic(self) -> Option<String> {
        self.callee()?.name().strip_prefix("llvm.")?.split('.').next().map(String::from)
    }

    pub fn position(self) -> Option<SourcePosition> {
        self.block()?;
        unsafe {
            let location = present(polyhexLocation(self.0))?;
            let file = present(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)))?;
            let [folder, name] = [LLVMDIFileGetDirectory, LLVMDIFileGetFilename].map(|get| {
                let mut length = 0;
                let start = get(file, &mut length);
                text(start, length as usize)
            });
            Some(SourcePosition {
                file: if folder.starts_with('/') {
                    Path::new(&folder).join(name).display().to_string()
                } else {
                    name
                },
                line: Some(LLVMDILocationGetLine(location) as usize).filter(|&line| line > 0)?,
                column: LLVMDILocationGetColumn(location) as usize,
            })
        }
    }

    pub fn replace_all_uses(self, new: Self) {
        unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
    }

    /// The integer of this value's type.
    pub fn int_like(self, number: i64) -> Self {
        Self(unsafe { LLVMConstInt(LLVMTypeOf(self.0), number as u64, 1) })
    }

    pub fn poison_like(self) -> Self {
        Self(unsafe { LLVMGetPoison(LLVMTypeOf(self.0)) })
    }

    /// For a global or a function.
    pub(super) fn is_only_for_inlining(self) -> bool {
        unsafe { LLVMGetLinkage(self.0) == LLVMLinkage::LLVMAvailableExternallyLinkage }
    }
}

/// Of an instruction of the kind that each names. Operands are also those of a constant expression.
impl Value {
    pub fn operand(self, position: usize) -> Self {
        Self(unsafe { LLVMGetOperand(self.0, position as u32) })
    }

    /// Of a call, without the callee.
    pub fn operands(self) -> Vec<Self> {
        let count = match self.is(Opcode::LLVMCall) {
            true => unsafe { LLVMGetNumArgOperands(self.0) as usize },
            false => unsafe { LLVMGetNumOperands(self.0) as usize },
        };
        (0..count).map(|position| self.operand(position)).collect()
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        for (position, _) in self.operands().into_iter().enumerate().filter(|it| it.1 == old) {
            unsafe { LLVMSetOperand(self.0, position as u32, new.0) }
        }
    }

    pub fn is_pure(self) -> bool {
        unsafe { polyhexTouchesNothing(self.0) }
    }

    /// Whether it is a call of `sqrt` that cannot set `errno`, as of a sum of squares.
    pub fn is_safe_root(self) -> bool {
        matches!(self.library_callee().as_deref(), Some("sqrt" | "sqrtf"))
            && unsafe { polyhexIsNeverNegative(self.operand(0).0, self.0) }
    }

    /// Gives it empty metadata of this name. LLVM drops that if it merges two instructions.
    pub fn set_mark(self, name: &str) {
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            let empty = LLVMMDNodeInContext2(context, ptr::null_mut(), 0);
            LLVMSetMetadata(self.0, self.metadata_kind(name), LLVMMetadataAsValue(context, empty))
        }
    }

    pub fn has_mark(self, name: &str) -> bool {
        !unsafe { LLVMGetMetadata(self.0, self.metadata_kind(name)) }.is_null()
    }

    fn metadata_kind(self, name: &str) -> u32 {
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.0));
            LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32)
        }
    }

    /// It must have no uses.
    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Moves it before `place`, and returns true, if it touches no memory and cannot trap.
    pub fn hoist_before(self, place: Self) -> bool {
        unsafe { polyhexHoist(self.0, place.0) }
    }

    /// Of a load or a store.
    pub fn address(self) -> Self {
        self.operand(self.is(Opcode::LLVMStore).into())
    }

    /// Of a load or a store.
    pub fn accessed_type(self) -> Type {
        if self.is(Opcode::LLVMStore) { self.operand(0).ty() } else { self.ty() }
    }

    /// Of a load or a store.
    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// The alignment that `pointer` is known to have at this instruction.
    pub fn known_alignment(self, pointer: Self) -> u64 {
        unsafe { polyhexKnownAlignment(pointer.0, self.0) }
    }

    /// Of a phi.
    pub fn incoming(self) -> Vec<(Block, Self)> {
        let entry = |at| unsafe {
            (Block(LLVMGetIncomingBlock(self.0, at)), Self(LLVMGetIncomingValue(self.0, at)))
        };
        (0..unsafe { LLVMCountIncoming(self.0) }).map(entry).collect()
    }

    /// Of a phi, from a predecessor of its block.
    pub fn incoming_from(self, block: Block) -> Self {
        self.incoming().into_iter().find(|it| it.0 == block).expect("it is a predecessor").1
    }

    pub fn add_incoming(self, mut block: Block, mut value: Self) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1) }
    }

    /// What a terminator decides by.
    pub fn condition(self) -> Option<Self> {
        let decides = self.is(Opcode::LLVMSwitch)
            || self.is(Opcode::LLVMBr) && unsafe { LLVMIsConditional(self.0) } != 0;
        decides.then(|| self.operand(0))
    }

    /// Of a switch: the number that leads to a successor other than the first.
    pub fn case(self, successor: usize) -> Self {
        Self(unsafe { LLVMGetSwitchCaseValue(self.0, successor as u32) })
    }

    /// Of a back edge: whether the name of some of its metadata starts so.
    pub fn has_loop_property(self, prefix: &CStr) -> bool {
        unsafe { polyhexHasLoopProperty(self.0, prefix.as_ptr()) }
    }

    pub fn predicate(self) -> Predicate {
        unsafe { LLVMGetICmpPredicate(self.0) }
    }

    pub fn float_predicate(self) -> LLVMRealPredicate {
        unsafe { LLVMGetFCmpPredicate(self.0) }
    }

    /// Of a sum, a difference, a product or a left shift.
    pub fn has_no_signed_wrap(self) -> bool {
        self.block().is_some() && unsafe { LLVMGetNSW(self.0) } != 0
    }

    pub fn fast_math_flags(self) -> LLVMFastMathFlags {
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.0) == 0 { 0 } else { LLVMGetFastMathFlags(self.0) }
        }
    }

    /// Replaces a small `memcpy` or `memset` by an access to each field, and leaves anything else.
    pub fn split_into_fields(self, most_bytes: u64) {
        unsafe { polyhexSplitIntoFields(self.0, most_bytes) }
    }

    /// Replaces a call of `llvm.fmuladd` by a product and a sum.
    pub fn unfuse(self) {
        unsafe { polyhexUnfuse(self.0) }
    }

    /// Returns whether the call was inlined, and so is gone.
    pub fn inline(self) -> bool {
        unsafe { polyhexInlineCall(self.0) }
    }

    /// Of a `getelementptr`: whether it starts at a variable of the type that it steps through, or
    /// at an array of that type.
    pub fn starts_at_variable(self) -> bool {
        let base = self.operand(0);
        unsafe {
            let declared = match base.is(Opcode::LLVMAlloca) {
                true => LLVMGetAllocatedType(base.0),
                false if base.is_global() => LLVMGlobalGetValueType(base.0),
                false => return false,
            };
            nested_types(declared).any(|it| it == LLVMGetGEPSourceElementType(self.0))
        }
    }

    /// Of a `getelementptr` in `function`. `None` if it steps through vectors.
    pub fn steps(self, function: Function) -> Option<Vec<Step>> {
        unsafe {
            let layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function.0.0));
            let (mut ty, mut steps) = (LLVMGetGEPSourceElementType(self.0), Vec::new());
            for (position, index) in self.operands().into_iter().enumerate().skip(1) {
                let mut length = None;
                match LLVMGetTypeKind(ty) {
                    _ if position == 1 => {}
                    LLVMArrayTypeKind => {
                        (length, ty) = (Some(LLVMGetArrayLength2(ty)), LLVMGetElementType(ty))
                    }
                    LLVMStructTypeKind => {
                        let member = index.as_int()? as u32;
                        let type_at = |at| LLVMStructGetTypeAtIndex(ty, at);
                        // Clang writes padding as a member of bytes.
                        let is_real = |it| {
                            LLVMABISizeOfType(layout, it) > 0
                                && nested_types(it).last().map(Type::of) != Some(Type::Int(8))
                        };
                        let mut later = (member + 1..LLVMCountStructElementTypes(ty)).map(type_at);
                        steps.push(Step::Member {
                            bytes: LLVMOffsetOfElement(layout, ty, member),
                            closed_size: later
                                .any(is_real)
                                .then(|| LLVMABISizeOfType(layout, type_at(member))),
                        });
                        ty = LLVMStructGetTypeAtIndex(ty, member);
                        continue;
                    }
                    _ => return None,
                }
                let kind = LLVMGetTypeKind(ty);
                (LLVMTypeIsSized(ty) != 0 && kind != LLVMScalableVectorTypeKind).then_some(())?;
                steps.push(Step::Index {
                    index,
                    bytes: LLVMABISizeOfType(layout, ty),
                    is_over_arrays: kind == LLVMArrayTypeKind,
                    length,
                });
            }
            Some(steps)
        }
    }
}
