// LLVM's constant propagation would put the amount of a vlalign in r11, which is encoded as r3.
// RANGE: %p0 0 300
// RANGE: %p1 -3 4
func.func @exits_9002918(%m0: memref<72x606xi8> {llvm.align = 128 : i64}, %m1: memref<10x47x320xi8> {llvm.align = 128 : i64}, %m2: memref<4xi32> {llvm.align = 128 : i64}, %p0: i32, %p1: i32) {
  %c6 = arith.constant 6 : i8
  %c7 = arith.constant -4 : i8
  %c11 = arith.constant 0 : index
  %c13 = arith.constant 1 : index
  %c17 = arith.constant 0 : i32
  %c36 = arith.constant 4 : index
  %c38 = arith.constant 6 : i32
  %c45 = arith.constant 9 : i8
  %v2 = arith.index_cast %p0 : i32 to index
  %v3 = arith.index_cast %p1 : i32 to index
  %v4 = memref.alloca() : memref<i8>
  %v5 = memref.alloca() : memref<i8>
  affine.store %c6, %v4[] : memref<i8>  // keep
  affine.store %c7, %v5[] : memref<i8>  // keep
  ctl.scope as %done27 {
    ctl.for %n28 = %c11 to %c13 step %c13 as %loop29 {
      ctl.for %n34 = %c11 to %c36 step %c13 as %loop35 {
        %v37 = memref.load %m2[%n34] : memref<4xi32>
        %v39 = arith.andi %v37, %c38 : i32
        %v40 = arith.cmpi eq, %v39, %c17 : i32
        ctl.if %v40 {
        }
        affine.for %i41 = 0 to 1 {
          affine.for %i42 = -3 to 37 {
            affine.for %i43 = 0 to 300 {
              affine.if affine_set<(d0)[] : ((d0) * 1 >= 0, (d0) * -1 >= 0)>(%i41)[] {
                %v44 = affine.load %v4[] : memref<i8>
                %v46 = arith.subi %v44, %c45 : i8
                affine.store %v46, %v5[] : memref<i8>
                %v47 = arith.index_cast %i42 : index to i8
                %v48 = affine.load %v4[] : memref<i8>
                %v49 = arith.subi %v47, %v48 : i8
                affine.store %v49, %m1[%i41 + 1, (%i42 + 3) mod 24, %i43 + 2] : memref<10x47x320xi8>
              }
            }
          }
        }
      }
      affine.for %i96 = 0 to 1 step 7 {
        affine.for %i97 = max affine_map<()[s0] -> (2, s0)>()[%v3] to 42 {
          affine.for %i98 = -3 to min affine_map<()[s0] -> (s0, s0)>()[%v2] {
            affine.if affine_set<(d0, d1)[s0] : ((d0 + (s0) * 2) mod 2 == 0, (d1 + (d1) * 2 + -111) * -1 >= 0)>(%i96, %i97)[%v2] {
            }
            %v114 = affine.load %v5[] : memref<i8>
            %v115 = affine.load %m1[%i96, %i96 + 1, %i96] : memref<10x47x320xi8>
            %v116 = arith.xori %v114, %v115 : i8
            affine.store %v116, %m0[%i97, %i98 + 5] : memref<72x606xi8>
          }
        }
      }
    }
  }
  return
}
