// Vectors that do not fill their last register, and masked ones, in a memory space with a number.
// RUN: polyhex check %s --target hexagon-v66 --rounds 2
// RUN: polyhex check %s --target hexagon-v66 --rounds 2 -O0

!near = memref<256xi32, 1>
!part = memref<100xi32, strided<[1], offset: 7>, 1>

func.func @spaces(%data: memref<256xi32>) {
  %c3 = arith.constant 3 : index
  %c50 = arith.constant 50 : index
  %near = memref.alloc() : !near
  memref.copy %data, %near : memref<256xi32> to !near
  %part = memref.subview %near[7] [100] [1] : !near to !part
  %x = vector.load %near[%c3] : !near, vector<40xi32>
  vector.store %x, %part[%c50] : !part, vector<40xi32>
  %odd = arith.trunci %x : vector<40xi32> to vector<40xi1>
  %y = vector.maskedload %part[%c3], %odd, %x : !part, vector<40xi1>, vector<40xi32> into vector<40xi32>
  vector.maskedstore %near[%c50], %odd, %y : !near, vector<40xi1>, vector<40xi32>
  memref.copy %near, %data : !near to memref<256xi32>
  memref.dealloc %near : !near
  return
}
