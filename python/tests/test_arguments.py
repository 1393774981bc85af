"""Calls that are refused, before any code runs."""

import numpy as np
import polyhex
import pytest

INTS = np.zeros(4, np.int32)
BYTES = polyhex.aligned(np.ones((2, 128), np.uint8))
WIDE = np.zeros((2, 128), np.uint16)
SCALARS = {"a": True, "b": 0, "c": 0, "d": 0, "e": 0, "f": 0, "g": 0, "h": 0, "i": 0}


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    ("function", "given", "error", "message"),
    [
        ("shift", (INTS, [0] * 4, 1), TypeError, "'result' must be an array, not list"),
        ("shift", (INTS.astype("f4"), INTS, 1), TypeError, "'source' must have the dtype int32 or uint32, not float32"),
        ("shift", (INTS.astype("i8"), INTS, 1), TypeError, "'source' must have the dtype int32 or uint32, not int64"),
        ("shift", (INTS.astype(">i4"), INTS, 1), TypeError, "'source' must have the dtype int32 or uint32, not >i4"),
        ("widen", (BYTES.view("i1"), WIDE), TypeError, "'bytes' must have the dtype uint8, not int8"),
        ("shift", (INTS.reshape(2, 2), INTS, 1), ValueError, "'source' must have the shape (any,), not (2, 2)"),
        ("widen", (BYTES, WIDE[:1]), ValueError, "'wide' must have the shape (2, 128), not (1, 128)"),
        ("shift", (INTS[::2], INTS, 1), ValueError, "'source' must be C-contiguous, and has the strides (8,)"),
        ("widen", (BYTES, np.asfortranarray(WIDE)), ValueError, "'wide' must be C-contiguous"),
        ("second", (np.zeros(2, "f4"),), ValueError, "'x' must have the strides (12,)"),
        ("number", (np.zeros((2, 3), "i8,i4")["f0"],), ValueError, "'grid' must have the strides (any, any) in multi"),
        ("shift", (INTS, read_only(INTS), 1), ValueError, "'result' is read-only"),
        ("put", (read_only(INTS.view("f4")), 1), ValueError, "'row' is read-only"),
        ("widen", (WIDE.view("u1")[0].reshape(2, 128), WIDE), ValueError, "'wide' must not overlap 'bytes'"),
        ("shift", (INTS, INTS, 1.5), TypeError, "'by' must be an int, not float"),
        ("shift", (INTS, INTS, 2**32), OverflowError, "'by' must lie between -2147483648 and 4294967295"),
        ("shift", (INTS, INTS, -(2**70)), OverflowError, "'by' must lie between"),
        ("scalars", SCALARS | {"c": -1}, OverflowError, "'c' must lie between 0 and 65535"),
        ("scalars", SCALARS | {"a": 2}, TypeError, "'a' must be a bool, not int"),
        ("scalars", SCALARS | {"h": "1"}, TypeError, "'h' must be a real number, not str"),
        ("scalars", SCALARS | {"z": 0}, TypeError, "scalars() has no argument 'z'"),
        ("shift", (INTS, INTS), TypeError, "shift() lacks the argument 'by'"),
        ("shift", (INTS, INTS, 1, 2), TypeError, "shift() takes 3 arguments, not 4"),
        ("shift", (INTS, INTS[:3], 1), ValueError, "dimension 0 of 'result' has the size 3, and "),
        ("add", (INTS, INTS[:3]), ValueError, "not 4 (from dimension 0 of 'a') and 3 (from dimension 0 of 'b')"),
        ("lanes", (INTS,), polyhex.Error, "cannot call lanes: an array or a number cannot stand for vector<4xi32>"),
        ("release", (INTS,), polyhex.Error, "cannot call release: it frees an argument"),
        ("absent", (), AttributeError, "there is no public function 'absent'; there are: shift, widen"),
    ],
)
def test_refusals(module, function, given, error, message):
    with pytest.raises(error) as raised:
        getattr(module, function)(**given) if isinstance(given, dict) else getattr(module, function)(*given)
    assert message in str(raised.value)
    assert not INTS.any() and not WIDE.any()


def test_an_argument_cannot_come_twice(host):
    with pytest.raises(TypeError, match="got 'a' twice"):
        host.add(INTS, INTS, a=INTS)


def test_alignment(host, hexagon):
    memory, wide = polyhex.aligned(np.ones(257, np.uint8)), WIDE.copy()
    with pytest.raises(ValueError, match="'bytes' must be aligned to 128 bytes"):
        host.widen(memory[1:].reshape(2, 128), wide)
    with pytest.raises(ValueError, match="'source' must be aligned to 4 bytes"):
        host.shift(memory[1:17].view("i4"), INTS, 1)
    host.widen(read_only(BYTES), wide)
    assert (wide == 1).all()
    # The emulator has its own addresses.
    hexagon.widen(2 * memory[1:].reshape(2, 128), wide)
    assert (wide == 2).all()


BOUNDS = """
func.func @window(%x: memref<?xi8>, %from: i32, %n: index) {
  %first = arith.index_cast %from : i32 to index
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %y = affine.load %x[%i + %j + symbol(%first)] : memref<?xi8>
    }
  }
  return
}
func.func @stepped(%x: memref<?xi8>, %n: index) {
  affine.for %i = 0 to 10 step 4 {
    affine.for %j = 0 to %n step 4 {
      %y = affine.load %x[%i + %j] : memref<?xi8>
    }
  }
  return
}
func.func @nested_steps(%x: memref<?xi8>, %from: index, %n: index) {
  affine.for %i = %from to %n step 3 {
    affine.for %j = 0 to %n step 2 {
      %y = affine.load %x[%i * 2 - %j + 3] : memref<?xi8>
    }
  }
  return
}
func.func @stepped_triangle(%x: memref<?xi8>, %n: index) {
  affine.for %i = 0 to %n step 3 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) step 2 {
      %y = affine.load %x[%i + %j] : memref<?xi8>
    }
  }
  return
}
func.func @guarded(%x: memref<?xi8>, %may: i1) {
  scf.if %may {
    %y = affine.load %x[100] : memref<?xi8>
  }
  return
}"""


def test_bounds_refuse_only_what_is_out_of_bounds():
    module = polyhex.compile(BOUNDS)

    def is_refused(function, size, *scalars):
        try:
            function(np.zeros(size, np.int8), *scalars)
        except ValueError:
            return True
        return False

    for size, first, n in np.ndindex(9, 6, 5):
        used = [i + j + first - 3 for i in range(n) for j in range(i)]
        if all(0 <= at < size for at in used):
            assert not is_refused(module.window, size, first - 3, n)
        elif max(used) >= size:
            assert is_refused(module.window, size, first - 3, n)
    assert [is_refused(module.stepped, *given) for given in [(9, 4), (8, 4), (0, 0)]] == [False, True, False]
    for size, first, n in np.ndindex(20, 4, 9):
        used = [2 * i - j + 3 for i in range(first - 1, n, 3) for j in range(0, n, 2)]
        assert is_refused(module.nested_steps, size, first - 1, n) == any(not 0 <= at < size for at in used)
        if all(i + j < size for i in range(0, n, 3) for j in range(0, i, 2)):
            assert not is_refused(module.stepped_triangle, size, n)
    with pytest.raises(ValueError, match=r"dimension 0 of 'x' has the size 12, and .* uses the index 12"):
        module.stepped(np.zeros(12, np.int8), 6)
    assert not is_refused(module.guarded, 1, False)


SIZES = """
func.func @sum(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %negated = arith.negf %a : tensor<?xf32>
  %sum = arith.addf %negated, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
}
func.func @wide(%x: memref<?xf32>, %n: i64) {
  %end = arith.index_cast %n : i64 to index
  affine.for %i = 0 to %end {
    %y = affine.load %x[%i] : memref<?xf32>
  }
  return
}
func.func @narrow(%x: memref<?xf32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %zero to %n step %one : i32 {
    %at = arith.index_cast %i : i32 to index
    %y = memref.load %x[%at] : memref<?xf32>
  }
  return
}
func.func @convolve(%x: memref<?xf32>, %taps: memref<?xf32>, %y: memref<?xf32>) {
  linalg.conv_1d ins(%x, %taps : memref<?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
  return
}
func.func @copy(%x: memref<?xf32>, %y: memref<?xf32>) {
  memref.copy %x, %y : memref<?xf32> to memref<?xf32>
  return
}
func.func @repeat(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  }
  return
}"""


@pytest.mark.parametrize(
    ("function", "sizes", "scalars", "wrong_size"),
    [
        ("sum", [4, 4], [], 3),
        ("wide", [4], [4], 3),
        ("narrow", [4], [4], 3),
        ("convolve", [10, 3, 8], [], 9),
        ("convolve", [0, 3, 0], [], None),
        ("copy", [4, 4], [], 5),
        ("repeat", [4, 4], [1], 5),
        ("repeat", [5, 4], [0], None),
    ],
)
def test_the_size_of_the_first_array(function, sizes, scalars, wrong_size):
    function, arrays = polyhex.compile(SIZES)[function], [np.zeros(size, "f4") for size in sizes]
    function(*arrays, *scalars)
    if wrong_size:
        with pytest.raises(ValueError, match="size"):
            function(np.zeros(wrong_size, "f4"), *arrays[1:], *scalars)


def test_who_frees_a_buffer():
    module = polyhex.compile("""
    func.func private @drop(%kept: memref<4xi32>, %x: memref<4xi32>) {
      memref.dealloc %x : memref<4xi32>
      return
    }
    func.func @theirs(%x: memref<4xi32>) {
      call @drop(%x, %x) : (memref<4xi32>, memref<4xi32>) -> ()
      return
    }
    func.func @own(%x: memref<4xi32>) {
      %own = memref.alloc() : memref<4xi32>
      call @drop(%x, %own) : (memref<4xi32>, memref<4xi32>) -> ()
      return
    }
    func.func @keep(%table: memref<memref<4xi32>>, %x: memref<4xi32>) {
      memref.store %x, %table[] : memref<memref<4xi32>>
      return
    }
    func.func @new() -> memref<4xi32> {
      %new = memref.alloc() : memref<4xi32>
      return %new : memref<4xi32>
    }""")
    with pytest.raises(polyhex.Error, match="it frees an argument"):
        module.theirs(INTS)
    module.own(INTS)
    # A copy would own its data, and leave the allocation behind.
    assert not module.new().flags.owndata
