// Contractions, reductions and scans: of other kinds than a sum, of mixed types, and under masks.
// RUN: polyhex run %s | FileCheck %s
// RUN: polyhex run %s --interpret | FileCheck %s
// RUN: polyhex run %s -O0 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 | FileCheck %s
// RUN: polyhex run %s --target hexagon-v66 -O0 | FileCheck %s

#product = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
#dot = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]

func.func @main() {
  %a = arith.constant dense<[[100, -4, 5], [-1, 2, 6]]> : vector<2x3xi8>
  %b = arith.constant dense<[[2, -7], [1, 3], [-2, 4]]> : vector<3x2xi8>
  %c = arith.constant dense<[[0, 50], [-50, 1]]> : vector<2x2xi32>
  %least = vector.contract {kind = #vector.kind<minsi>, indexing_maps = #product, iterator_types = ["parallel", "parallel", "reduction"]}
    %a, %b, %c : vector<2x3xi8>, vector<3x2xi8> into vector<2x2xi32>
  // CHECK: ( ( -10, -700 ), ( -50, 1 ) )
  vector.print %least : vector<2x2xi32>

  %corner = vector.constant_mask [1, 2, 2] : vector<2x2x3xi1>
  %some = vector.mask %corner {
    vector.contract {indexing_maps = #product, iterator_types = ["parallel", "parallel", "reduction"]}
      %a, %b, %c : vector<2x3xi8>, vector<3x2xi8> into vector<2x2xi32>
  } : vector<2x2x3xi1> -> vector<2x2xi32>
  // CHECK-NEXT: ( ( 196, -662 ), ( -50, 1 ) )
  vector.print %some : vector<2x2xi32>

  // The accumulator comes first: 2^24 absorbs each 1.
  %x = arith.constant dense<[1.0, 1.0, -16777216.0]> : vector<3xf32>
  %ones = arith.constant dense<1.0> : vector<3xf32>
  %large = arith.constant 16777216.0 : f32
  %ordered = vector.contract {indexing_maps = #dot, iterator_types = ["reduction"]} %x, %ones, %large : vector<3xf32>, vector<3xf32> into f32
  // CHECK-NEXT: {{^0$}}
  vector.print %ordered : f32

  // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 only if the product is not rounded.
  %near = arith.constant dense<1.000244140625> : vector<2xf32>
  %minus = arith.constant dense<-1.00048828125> : vector<2x2xf32>
  %first = vector.constant_mask [1, 2] : vector<2x2xi1>
  %fused = vector.mask %first { vector.outerproduct %near, %near, %minus : vector<2xf32>, vector<2xf32> } : vector<2x2xi1> -> vector<2x2xf32>
  // CHECK-NEXT: ( ( 5.96046e-08, 5.96046e-08 ), ( -1.00049, -1.00049 ) )
  vector.print %fused : vector<2x2xf32>

  %none = vector.mask %first { vector.multi_reduction <mul>, %c, %c [] : vector<2x2xi32> to vector<2x2xi32> } : vector<2x2xi1> -> vector<2x2xi32>
  // CHECK-NEXT: ( ( 0, 2500 ), ( -50, 1 ) )
  vector.print %none : vector<2x2xi32>

  %two = vector.constant_mask [2] : vector<3xi1>
  %negative = arith.constant dense<[-5, -3, 9]> : vector<3xi65>
  %greatest = vector.mask %two { vector.reduction <maxsi>, %negative : vector<3xi65> into i65 } : vector<3xi1> -> i65
  %cut = arith.trunci %greatest : i65 to i32
  // CHECK-NEXT: -3
  vector.print %cut : i32
  %places = arith.constant dense<[7, 4, 1]> : vector<3xindex>
  %nearest = vector.mask %two { vector.reduction <minsi>, %places : vector<3xindex> into index } : vector<3xi1> -> index
  // CHECK-NEXT: {{^4$}}
  vector.print %nearest : index

  %signed = vector.bitcast %a : vector<2x3xi8> to vector<2x3xsi8>
  %start = vector.extract %signed[0] : vector<3xsi8> from vector<2x3xsi8>
  %total = vector.reduction <add>, %start : vector<3xsi8> into si8
  // CHECK-NEXT: 101
  vector.print %total : si8
  %sums, %last = vector.scan <add>, %signed, %start {inclusive = false, reduction_dim = 0 : i64} : vector<2x3xsi8>, vector<3xsi8>
  // CHECK-NEXT: ( ( 100, -4, 5 ), ( -56, -8, 10 ) )
  vector.print %sums : vector<2x3xsi8>
  return
}
