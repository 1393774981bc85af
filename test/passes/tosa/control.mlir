// RUN: polyhex run %s --interpret | FileCheck %s
// RUN: polyhex run %s | FileCheck %s

tosa.variable @total = dense<100> : tensor<1xi32>
tosa.variable @calls : tensor<1xi32>

// Adds the steps of Collatz's sequence from %start to a total that lasts between calls.
func.func @collatz(%start: tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %three = "tosa.const"() <{values = dense<3> : tensor<1xi32>}> : () -> tensor<1xi32>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %before = tosa.variable_read @total : tensor<1xi32>
  %end:2 = tosa.while_loop (%n = %start, %steps = %before)
      : (tensor<1xi32>, tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
    %goes_on = tosa.greater %n, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %goes_on : tensor<1xi1>
  } do {
  ^bb0(%n: tensor<1xi32>, %steps: tensor<1xi32>):
    %bit = tosa.bitwise_and %n, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %is_odd = tosa.equal %bit, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    %next = tosa.cond_if %is_odd (%x = %n) : tensor<1xi1> (tensor<1xi32>) -> tensor<1xi32> {
    ^bb0(%x: tensor<1xi32>):
      %thrice = tosa.mul %x, %three, %no_shift : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>
      %up = tosa.add %thrice, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
      tosa.yield %up : tensor<1xi32>
    } else {
    ^bb0(%x: tensor<1xi32>):
      %down = tosa.logical_right_shift %x, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
      tosa.yield %down : tensor<1xi32>
    }
    %more = tosa.add %steps, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    tosa.yield %next, %more : tensor<1xi32>, tensor<1xi32>
  }
  tosa.variable_write @total, %end#1 : tensor<1xi32>
  %earlier = tosa.variable_read @calls : tensor<1xi32>
  %calls = tosa.add %earlier, %one : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  tosa.variable_write @calls, %calls : tensor<1xi32>
  return %end#1, %calls : tensor<1xi32>, tensor<1xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %six = arith.constant dense<6> : tensor<1xi32>
  %long = arith.constant dense<27> : tensor<1xi32>
  %first:2 = call @collatz(%six) : (tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
  %second:2 = call @collatz(%long) : (tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
  %a = tensor.extract %first#0[%c0] : tensor<1xi32>
  %b = tensor.extract %second#0[%c0] : tensor<1xi32>
  %calls = tensor.extract %second#1[%c0] : tensor<1xi32>
  %all = vector.from_elements %a, %b, %calls : vector<3xi32>
  // CHECK: ( 108, 219, 2 )
  vector.print %all : vector<3xi32>
  return
}
