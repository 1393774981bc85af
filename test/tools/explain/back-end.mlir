// The report names what LLVM's back ends take apart, and the assembly shows that they still do.
// RUN: polyhex explain %s --target x86-64-v2 | FileCheck %s --check-prefixes=CHECK,WHY-V2 --implicit-check-not='lane by lane'
// RUN: polyhex explain %s --target x86-64-v4 | FileCheck %s --check-prefixes=CHECK,WHY-V4 --implicit-check-not='lane by lane'
// RUN: polyhex explain %s --target aarch64 | FileCheck %s --check-prefixes=CHECK,WHY-ARM --implicit-check-not='lane by lane'
// RUN: polyhex explain %s --target aarch64-dotprod | FileCheck %s --check-prefixes=CHECK,WHY-ARM --implicit-check-not='lane by lane'
// RUN: polyhex explain %s --target aarch64-i8mm | FileCheck %s --check-prefixes=CHECK,WHY-ARM --implicit-check-not='lane by lane'
// RUN: polyhex compile %s --target x86-64-v2 --emit asm -o - | FileCheck %s --check-prefixes=CHECK,V2
// RUN: polyhex compile %s --target x86-64-v4 --emit asm -o - | FileCheck %s --check-prefixes=CHECK,V4
// RUN: polyhex compile %s --target aarch64 --emit asm -o - | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: polyhex compile %s --target aarch64-dotprod --emit asm -o - | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: polyhex compile %s --target aarch64-i8mm --emit asm -o - | FileCheck %s --check-prefixes=CHECK,ARM

// CHECK-LABEL: long_seventh
// WHY-V2: arith.divsi runs lane by lane
// WHY-V4: arith.divsi runs lane by lane
// WHY-ARM: arith.divsi runs lane by lane
// V2: imulq
// V4: imulq
// ARM: smulh
func.func @long_seventh(%a: memref<16xi64> {llvm.noalias}, %b: memref<16xi64> {llvm.noalias}) {
  %seven = arith.constant 7 : i64
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi64>
    %y = arith.divsi %x, %seven : i64
    affine.store %y, %b[%i] : memref<16xi64>
  }
  return
}

// CHECK-LABEL: long_square
// WHY-ARM: arith.muli runs lane by lane
// V2: pmuludq
// V4: vpmullq
// ARM: mul x
func.func @long_square(%a: memref<16xi64> {llvm.noalias}, %b: memref<16xi64> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi64>
    %y = arith.muli %x, %x : i64
    affine.store %y, %b[%i] : memref<16xi64>
  }
  return
}

// CHECK-LABEL: long_to_float
// WHY-V2: arith.sitofp runs lane by lane
// WHY-ARM: arith.sitofp runs lane by lane
// V2: cvtsi2ss
// V4: vcvtqq2ps
// ARM: scvtf s
func.func @long_to_float(%a: memref<16xi64> {llvm.noalias}, %b: memref<16xf32> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi64>
    %y = arith.sitofp %x : i64 to f32
    affine.store %y, %b[%i] : memref<16xf32>
  }
  return
}

// CHECK-LABEL: double_to_long
// WHY-V2: arith.fptosi runs lane by lane
// V2: cvttsd2si
// V4: vcvttpd2qq
// ARM: fcvtzs v
func.func @double_to_long(%a: memref<16xf64> {llvm.noalias}, %b: memref<16xi64> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf64>
    %y = arith.fptosi %x : f64 to i64
    affine.store %y, %b[%i] : memref<16xi64>
  }
  return
}

// CHECK-LABEL: fused_square
// WHY-V2: math.fma runs lane by lane
// V2: fmaf
// V4: vfmadd{{[0-9]+}}ps
// ARM: fmla v
func.func @fused_square(%a: memref<16xf32> {llvm.noalias}, %b: memref<16xf32> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf32>
    %y = math.fma %x, %x, %x : f32
    affine.store %y, %b[%i] : memref<16xf32>
  }
  return
}

// CHECK-LABEL: half_square
// V2-NOT: call
// V2: mulps
// V2-NOT: call
// V4: vcvtps2ph
// ARM: fcvtn
func.func @half_square(%a: memref<16xf16> {llvm.noalias}, %b: memref<16xf16> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf16>
    %y = arith.mulf %x, %x : f16
    affine.store %y, %b[%i] : memref<16xf16>
  }
  return
}

// CHECK-LABEL: bfloat_square
// V2-NOT: call
// V2: mulps
// V2-NOT: call
// V4-NOT: call
// V4: vmulps
// V4-NOT: call
// ARM: fmul v
func.func @bfloat_square(%a: memref<16xbf16> {llvm.noalias}, %b: memref<16xbf16> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xbf16>
    %y = arith.mulf %x, %x : bf16
    affine.store %y, %b[%i] : memref<16xbf16>
  }
  return
}

// CHECK-LABEL: double_to_half
// V2: cvtpd2ps
// V2-NOT: call
// V4: vcvtps2ph
// V4-NOT: call
// ARM: fcvtn v
func.func @double_to_half(%a: memref<16xf64> {llvm.noalias}, %b: memref<16xf16> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf64>
    %y = arith.truncf %x : f64 to f16
    affine.store %y, %b[%i] : memref<16xf16>
  }
  return
}

// CHECK-LABEL: double_to_bfloat
// V2: cvtpd2ps
// V2-NOT: call
// V4: vcvtpd2ps
// V4-NOT: call
// ARM: fcvtn v
func.func @double_to_bfloat(%a: memref<16xf64> {llvm.noalias}, %b: memref<16xbf16> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xf64>
    %y = arith.truncf %x : f64 to bf16
    affine.store %y, %b[%i] : memref<16xbf16>
  }
  return
}

// CHECK-LABEL: word_to_bfloat
// WHY-V2: arith.sitofp runs lane by lane
// WHY-V4: arith.sitofp runs lane by lane
// V2: __truncsfbf2
// V4: __truncsfbf2
// ARM: scvtf v
func.func @word_to_bfloat(%a: memref<16xi32> {llvm.noalias}, %b: memref<16xbf16> {llvm.noalias}) {
  affine.for %i = 0 to 16 {
    %x = affine.load %a[%i] : memref<16xi32>
    %y = arith.sitofp %x : i32 to bf16
    affine.store %y, %b[%i] : memref<16xbf16>
  }
  return
}
