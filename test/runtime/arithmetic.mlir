// Every helper that LLVM calls on Hexagon gives the host's bits, through the real calling convention.
// v60 also has no f64 addition.
// RUN: polyhex run -O0 %s > %t.host
// RUN: polyhex run -O0 %s --target hexagon-v66 | diff %t.host -
// RUN: polyhex run -O0 %s --target hexagon-v60 | diff %t.host -
// RUN: polyhex run -O0 %s --target aarch64 | diff %t.host -
// RUN: FileCheck %s < %t.host

func.func private @show_f64(%x: f64) {
  %bits = arith.bitcast %x : f64 to i64
  vector.print %x : f64
  vector.print %bits : i64
  return
}

func.func private @floats_f64(%x: f64, %y: f64) {
  %size = math.absf %x : f64
  %addf = arith.addf %x, %y : f64
  call @show_f64(%addf) : (f64) -> ()
  %subf = arith.subf %x, %y : f64
  call @show_f64(%subf) : (f64) -> ()
  %mulf = arith.mulf %x, %y : f64
  call @show_f64(%mulf) : (f64) -> ()
  %divf = arith.divf %x, %y : f64
  call @show_f64(%divf) : (f64) -> ()
  %remf = arith.remf %x, %y : f64
  call @show_f64(%remf) : (f64) -> ()
  %minnumf = arith.minnumf %x, %y : f64
  call @show_f64(%minnumf) : (f64) -> ()
  %maxnumf = arith.maxnumf %x, %y : f64
  call @show_f64(%maxnumf) : (f64) -> ()
  %floor = math.floor %x : f64
  call @show_f64(%floor) : (f64) -> ()
  %ceil = math.ceil %x : f64
  call @show_f64(%ceil) : (f64) -> ()
  %trunc = math.trunc %x : f64
  call @show_f64(%trunc) : (f64) -> ()
  %round = math.round %x : f64
  call @show_f64(%round) : (f64) -> ()
  %roundeven = math.roundeven %x : f64
  call @show_f64(%roundeven) : (f64) -> ()
  %sqrt = math.sqrt %size : f64
  call @show_f64(%sqrt) : (f64) -> ()
  %fma = math.fma %x, %y, %size : f64
  call @show_f64(%fma) : (f64) -> ()
  %half = arith.truncf %x : f64 to f16
  vector.print %half : f16
  %back = arith.extf %half : f16 to f64
  call @show_f64(%back) : (f64) -> ()
  %wide = arith.fptosi %x : f64 to i128
  %again = arith.sitofp %wide : i128 to f64
  call @show_f64(%again) : (f64) -> ()
  return
}

func.func private @show_f32(%x: f32) {
  %bits = arith.bitcast %x : f32 to i32
  vector.print %x : f32
  vector.print %bits : i32
  return
}

func.func private @floats_f32(%x: f32, %y: f32) {
  %size = math.absf %x : f32
  %addf = arith.addf %x, %y : f32
  call @show_f32(%addf) : (f32) -> ()
  %subf = arith.subf %x, %y : f32
  call @show_f32(%subf) : (f32) -> ()
  %mulf = arith.mulf %x, %y : f32
  call @show_f32(%mulf) : (f32) -> ()
  %divf = arith.divf %x, %y : f32
  call @show_f32(%divf) : (f32) -> ()
  %remf = arith.remf %x, %y : f32
  call @show_f32(%remf) : (f32) -> ()
  %minnumf = arith.minnumf %x, %y : f32
  call @show_f32(%minnumf) : (f32) -> ()
  %maxnumf = arith.maxnumf %x, %y : f32
  call @show_f32(%maxnumf) : (f32) -> ()
  %floor = math.floor %x : f32
  call @show_f32(%floor) : (f32) -> ()
  %ceil = math.ceil %x : f32
  call @show_f32(%ceil) : (f32) -> ()
  %trunc = math.trunc %x : f32
  call @show_f32(%trunc) : (f32) -> ()
  %round = math.round %x : f32
  call @show_f32(%round) : (f32) -> ()
  %roundeven = math.roundeven %x : f32
  call @show_f32(%roundeven) : (f32) -> ()
  %sqrt = math.sqrt %size : f32
  call @show_f32(%sqrt) : (f32) -> ()
  %fma = math.fma %x, %y, %size : f32
  call @show_f32(%fma) : (f32) -> ()
  %half = arith.truncf %x : f32 to f16
  vector.print %half : f16
  %back = arith.extf %half : f16 to f32
  call @show_f32(%back) : (f32) -> ()
  %wide = arith.fptosi %x : f32 to i128
  %again = arith.sitofp %wide : i128 to f32
  call @show_f32(%again) : (f32) -> ()
  return
}

func.func private @floats(%x: f64, %y: f64) {
  %short_x = arith.truncf %x : f64 to f32
  %short_y = arith.truncf %y : f64 to f32
  call @floats_f64(%x, %y) : (f64, f64) -> ()
  call @floats_f32(%short_x, %short_y) : (f32, f32) -> ()
  return
}

func.func private @divisions(%n: i128, %d: i128) {
  %n_i32 = arith.trunci %n : i128 to i32
  %d_i32 = arith.trunci %d : i128 to i32
  %divsi_i32 = arith.divsi %n_i32, %d_i32 : i32
  vector.print %divsi_i32 : i32
  %divui_i32 = arith.divui %n_i32, %d_i32 : i32
  vector.print %divui_i32 : i32
  %remsi_i32 = arith.remsi %n_i32, %d_i32 : i32
  vector.print %remsi_i32 : i32
  %remui_i32 = arith.remui %n_i32, %d_i32 : i32
  vector.print %remui_i32 : i32
  %n_i64 = arith.trunci %n : i128 to i64
  %d_i64 = arith.trunci %d : i128 to i64
  %divsi_i64 = arith.divsi %n_i64, %d_i64 : i64
  vector.print %divsi_i64 : i64
  %divui_i64 = arith.divui %n_i64, %d_i64 : i64
  vector.print %divui_i64 : i64
  %remsi_i64 = arith.remsi %n_i64, %d_i64 : i64
  vector.print %remsi_i64 : i64
  %remui_i64 = arith.remui %n_i64, %d_i64 : i64
  vector.print %remui_i64 : i64
  %divsi = arith.divsi %n, %d : i128
  %divsi_low = arith.trunci %divsi : i128 to i64
  vector.print %divsi_low : i64
  %divui = arith.divui %n, %d : i128
  %divui_low = arith.trunci %divui : i128 to i64
  vector.print %divui_low : i64
  %remsi = arith.remsi %n, %d : i128
  %remsi_low = arith.trunci %remsi : i128 to i64
  vector.print %remsi_low : i64
  %remui = arith.remui %n, %d : i128
  %remui_low = arith.trunci %remui : i128 to i64
  vector.print %remui_low : i64
  return
}

func.func @main() {
  %a = arith.constant -2.5 : f64
  %b = arith.constant 0.1 : f64
  %c = arith.constant 1.2345678e25 : f64
  %d = arith.constant 3.0e-7 : f64
  // CHECK: -2.4
  call @floats(%a, %b) : (f64, f64) -> ()
  // CHECK: 4.11523e+31
  call @floats(%c, %d) : (f64, f64) -> ()
  call @floats(%d, %a) : (f64, f64) -> ()

  %big = arith.constant -98765432109876543210987654321 : i128
  %middle = arith.constant 123456789012345678901 : i128
  %small = arith.constant 7 : i128
  // CHECK: -800000007
  call @divisions(%big, %middle) : (i128, i128) -> ()
  call @divisions(%big, %small) : (i128, i128) -> ()
  call @divisions(%small, %big) : (i128, i128) -> ()
  return
}
