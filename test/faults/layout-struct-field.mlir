// The i64 field of a struct lies after the padding that follows an i32.
// RUN: %prints host hexagon-v66
// PRINTS: 42

llvm.mlir.global internal @s() : !llvm.struct<(i32, i64)> {
  %u = llvm.mlir.undef : !llvm.struct<(i32, i64)>
  %a = llvm.mlir.constant(1 : i32) : i32
  %b = llvm.mlir.constant(42 : i64) : i64
  %0 = llvm.insertvalue %a, %u[0] : !llvm.struct<(i32, i64)>
  %1 = llvm.insertvalue %b, %0[1] : !llvm.struct<(i32, i64)>
  llvm.return %1 : !llvm.struct<(i32, i64)>
}
func.func @main() {
  %p = llvm.mlir.addressof @s : !llvm.ptr
  %q = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64)>
  %x = llvm.load %q : !llvm.ptr -> i64
  vector.print %x : i64
  return
}
