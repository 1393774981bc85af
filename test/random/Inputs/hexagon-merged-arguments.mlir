// LLVM merges the stores of these arguments, among which one word is frequent.
// RANGE: %p0 0 1000
func.func @merged_arguments(%m0: memref<256xi32>, %m1: memref<4x3x4xi64>, %m2: memref<75xi64>, %m3: memref<220xi64>, %m4: memref<4x3x4xi64>, %m5: memref<4x3x4xi64>, %p0: i32) {
  %c2 = arith.constant dense<[[[-9, 3, 3616867516089227973, -7], [3628590266599535876, -8131685328501111744, 0, 3], [5, 9, -2582835744675907202, 3270936019579507237]], [[-7340315875848416873, 6513684256241467746, 2675906361812200332, -7523666308221273380], [-5609211802720368571, -3128840082812814260, 6953252658156157191, 441603829274545088], [-9059889372607772293, -8570653453466529535, -8, 2968891937080837834]], [[-956640022749768542, 4, -2, 3849579812732429479], [-6, 8086224965321675823, 8, 3], [-1362424632201106659, 3436426153628612881, 4461553783516400983, -7]], [[-5, 1776988237449553890, 8283296901387887765, 3], [8438902135534507201, -8, 1917935317362754094, -1], [9, 6841495265351787327, 8, -5135304830270094768]]]> : vector<4x3x4xi64>
  %c5 = arith.constant 12 : index
  %c7 = arith.constant 163 : index
  %c9 = arith.constant 115 : index
  %c11 = arith.constant 11 : index
  %c13 = arith.constant 252 : index
  %c15 = arith.constant 147 : index
  %c17 = arith.constant 126 : index
  %c22 = arith.constant 0 : index
  %v6 = memref.load %m0[%c5] : memref<256xi32>
  %v8 = memref.load %m0[%c7] : memref<256xi32>
  %v10 = memref.load %m0[%c9] : memref<256xi32>
  %v12 = memref.load %m0[%c11] : memref<256xi32>
  %v14 = memref.load %m0[%c13] : memref<256xi32>
  %v16 = memref.load %m0[%c15] : memref<256xi32>
  %v18 = vector.load %m0[%c17] : memref<256xi32>, vector<48xi32>
  %v19 = vector.shape_cast %v18 : vector<48xi32> to vector<4x3x4xi32>
  %v20 = arith.trunci %v19 : vector<4x3x4xi32> to vector<4x3x4xi1>
  %v21 = func.call @merged_arguments_v3(%v6, %v8, %v10, %v12, %v14, %v16, %c2, %v20) : (i32, i32, i32, i32, i32, i32, vector<4x3x4xi64>, vector<4x3x4xi1>) -> vector<4x3x4xi64>
  vector.store %v21, %m1[%c22, %c22, %c22] : memref<4x3x4xi64>, vector<4x3x4xi64>
  return
}
func.func @merged_arguments_v3(%w0: i32, %w1: i32, %w2: i32, %w3: i32, %w4: i32, %w5: i32, %a: vector<4x3x4xi64>, %on: vector<4x3x4xi1>) -> vector<4x3x4xi64> attributes {no_inline, passthrough = ["noinline"]} {
  %z = arith.constant dense<0> : vector<4x3x4xi64>
  %r = arith.select %on, %a, %z : vector<4x3x4xi1>, vector<4x3x4xi64>
  return %r : vector<4x3x4xi64>
}
