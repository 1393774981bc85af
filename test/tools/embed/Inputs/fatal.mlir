// LLVM's code generator ends its process on an instruction of another target.
func.func @f() -> i32 {
  %x = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i32
  return %x : i32
}
