//! Builds the few instructions that a kernel's guard and call need.

use super::{Block, Opcode, Predicate, Type, Unit, Value, glue::polyhexSplitBefore};
use itertools::izip;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMVisibility, core::*, prelude::*};
use std::ffi::{CString, c_char};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder {
    raw: LLVMBuilderRef,
    module: LLVMModuleRef,
    context: LLVMContextRef,
}

impl Builder {
    /// New instructions get the source position of `instruction`.
    pub fn before(unit: &Unit, instruction: Value) -> Self {
        unsafe {
            let context = LLVMGetModuleContext(unit.raw);
            let raw = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderBefore(raw, instruction.0);
            Self { raw, module: unit.raw, context }
        }
    }

    /// Moves the terminator of `block` to a new block, which is returned, and builds in its place.
    pub fn reopen(&self, block: Block) -> Block {
        unsafe {
            let rest = polyhexSplitBefore(block.terminator().0);
            LLVMInstructionEraseFromParent(block.terminator().0);
            LLVMPositionBuilderAtEnd(self.raw, block.0);
            Block(rest)
        }
    }

    /// Goes on in a new block if `condition` holds, and else jumps to `otherwise`.
    pub fn require(&self, condition: Value, otherwise: Block) {
        unsafe {
            let Block(next) = self.next_block();
            LLVMBuildCondBr(self.raw, condition.0, next, otherwise.0);
            LLVMPositionBuilderAtEnd(self.raw, next);
        }
    }

    /// Builds a loop that carries values through `body` at least once, and goes on behind it.
    pub fn repeat<const N: usize>(
        &self,
        count: Value,
        initial: [Value; N],
        body: impl FnOnce([Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let header = self.next_block();
        let before = self.jump(header);
        unsafe { LLVMPositionBuilderAtEnd(self.raw, header.0) };
        let (left, carried) = (self.phi(count.ty()), initial.map(|it| self.phi(it.ty())));
        let (next, fewer) = (body(carried), self.binary(Opcode::LLVMSub, left, left.int_like(1)));
        for (phi, first, next) in izip!(carried, initial, next).chain([(left, count, fewer)]) {
            phi.add_incoming(before, first);
            phi.add_incoming(header, next);
        }
        self.require(self.compare(Predicate::LLVMIntEQ, fewer, left.int_like(0)), header);
        next
    }

    fn next_block(&self) -> Block {
        unsafe {
            let own = LLVMGetInsertBlock(self.raw);
            let next = LLVMInsertBasicBlockInContext(self.context, own, UNNAMED);
            LLVMMoveBasicBlockAfter(next, own);
            Block(next)
        }
    }

    /// Returns the block that it ends.
    pub fn jump(&self, to: Block) -> Block {
        unsafe { Block(LLVMGetInstructionParent(LLVMBuildBr(self.raw, to.0))) }
    }

    fn ty(&self, ty: Type) -> LLVMTypeRef {
        unsafe {
            match ty {
                Type::Int(bits) => LLVMIntTypeInContext(self.context, bits),
                Type::Float(32) => LLVMFloatTypeInContext(self.context),
                Type::Float(_) => LLVMDoubleTypeInContext(self.context),
                Type::Pointer => LLVMPointerTypeInContext(self.context, 0),
                Type::Void | Type::Other => LLVMVoidTypeInContext(self.context),
            }
        }
    }

    pub fn int(&self, bits: u32, number: i64) -> Value {
        Value(unsafe { LLVMConstInt(self.ty(Type::Int(bits)), number as u64, (bits > 1).into()) })
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED) })
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.raw, predicate, left.0, right.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, then.0, otherwise.0, UNNAMED) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
    }

    /// An integer or a pointer, as an integer of `bits` bits.
    pub fn resize(&self, value: Value, bits: u32, is_signed: bool) -> Value {
        let to = self.ty(Type::Int(bits));
        Value(unsafe {
            match value.ty() {
                Type::Pointer => LLVMBuildPtrToInt(self.raw, value.0, to, UNNAMED),
                _ => LLVMBuildIntCast2(self.raw, value.0, to, is_signed.into(), UNNAMED),
            }
        })
    }

    pub fn offset(&self, pointer: Value, mut bytes: Value) -> Value {
        let byte = self.ty(Type::Int(8));
        Value(unsafe { LLVMBuildGEP2(self.raw, byte, pointer.0, &mut bytes.0, 1, UNNAMED) })
    }

    pub fn load(&self, ty: Type, pointer: Value, alignment: u32) -> Value {
        unsafe {
            let load = LLVMBuildLoad2(self.raw, self.ty(ty), pointer.0, UNNAMED);
            LLVMSetAlignment(load, alignment);
            Value(load)
        }
    }

    pub fn alloca(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildAlloca(self.raw, self.ty(ty), UNNAMED) })
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.raw, self.ty(ty), UNNAMED) })
    }

    /// Declares a function that the module's own assembly defines, and calls it.
    pub fn call_local(&self, name: &str, arguments: &[Value]) {
        let name = CString::new(name).expect("a kernel's name has only letters and digits");
        let mut arguments = Vec::from_iter(arguments.iter().map(|it| it.0));
        let count = arguments.len() as u32;
        unsafe {
            let mut types = Vec::from_iter(arguments.iter().map(|&it| LLVMTypeOf(it)));
            let signature = LLVMFunctionType(self.ty(Type::Void), types.as_mut_ptr(), count, 0);
            let callee =
                LLVMGetOrInsertFunction(self.module, name.as_ptr(), name.count_bytes(), signature);
            LLVMSetVisibility(callee, LLVMVisibility::LLVMHiddenVisibility);
            let flag = c"nounwind";
            let kind = LLVMGetEnumAttributeKindForName(flag.as_ptr(), flag.count_bytes());
            let flag = LLVMCreateEnumAttribute(self.context, kind, 0);
            LLVMAddAttributeAtIndex(callee, LLVMAttributeFunctionIndex, flag);
            LLVMBuildCall2(self.raw, signature, callee, arguments.as_mut_ptr(), count, UNNAMED);
        }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
