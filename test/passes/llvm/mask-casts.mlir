// Any bits become a mask, with one bit for each lane.
// RUN: for lanes in 7 12 24 32 40 65 128; do sed s/LANES/$lanes/g %S/Inputs/mask-casts.mlir; done | cat %s - > %t.mlir
// RUN: polyhex check %t.mlir --rounds 2
// RUN: %if !host-is-aarch64 %{ polyhex check %t.mlir --rounds 2 --target x86-64-v3 %}
// RUN: polyhex compile %t.mlir --target x86-64-v4 -o %t.o

func.func @from_halves(%bytes: memref<5xi8>, %lanes: memref<80xi8>) {
  %c0 = arith.constant 0 : index
  %whole = vector.load %bytes[%c0] : memref<5xi8>, vector<5xi8>
  %halves = arith.sitofp %whole : vector<5xi8> to vector<5xbf16>
  %mask = vector.bitcast %halves : vector<5xbf16> to vector<80xi1>
  %wide = arith.extui %mask : vector<80xi1> to vector<80xi8>
  vector.store %wide, %lanes[%c0] : memref<80xi8>, vector<80xi8>
  return
}
