// The counter steps by 2^28 until it wraps to its start, for which a hardware loop would count zero.
// RUN: polyhex check %s --rounds 1 --arg 0=16 --target hexagon-v66

func.func @hash(%seed: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c5 = arith.constant 5 : i32
  %c28 = arith.constant 28 : i32
  %c31 = arith.constant 31 : i32
  %step = arith.constant 0x10000000 : i32
  %start = arith.shli %seed, %c28 : i32
  cf.br ^loop(%start, %seed : i32, i32)
^loop(%i: i32, %h: i32):
  %m = arith.muli %h, %c31 : i32
  %g = arith.xori %m, %i : i32
  %found = arith.cmpi eq, %g, %c5 : i32
  cf.cond_br %found, ^exit(%c0 : i32), ^next
^next:
  %j = arith.addi %i, %step : i32
  %more = arith.cmpi ne, %j, %c0 : i32
  cf.cond_br %more, ^loop(%j, %g : i32, i32), ^exit(%g : i32)
^exit(%r: i32):
  return %r : i32
}
