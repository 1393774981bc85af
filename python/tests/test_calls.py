"""What functions take and give, natively and under QEMU."""

import array
import ctypes
import gc
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import polyhex
import pytest
from conftest import KERNELS


@pytest.mark.parametrize("size", [0, 1000])
def test_sizes_come_from_the_arrays(module, size):
    source, result = np.arange(size, dtype=np.int32), np.full(size + 1, -1, np.int32)
    assert module.shift(source, by=-7, result=result) is None
    assert result.tolist() == [*range(-7, size - 7), -1]


def test_overlapping_arrays_keep_the_order_of_the_source(module):
    memory = np.zeros(300, np.int32)
    module.shift(memory[:-1], memory[1:], 1)
    assert memory.tolist() == list(range(300))


def test_strides_may_be_anything_that_the_type_allows(module):
    memory = np.full((6, 4), -1)
    module.number(memory[::-2, 1:3].T)
    expected = np.full((6, 4), -1)
    expected[::-2, 1:3] = np.arange(6).reshape(2, 3).T
    assert np.array_equal(memory, expected)
    assert module.second(np.arange(6, dtype=np.float32)[1::3]) == 4


def test_scalars_are_rounded_once_and_keep_their_signs(module):
    # As an f32 this would be a tie, and go down.
    above_tie = 1 + 2**-11 + 2**-40
    given = module.scalars(True, 200, 65535, -(2**63), np.int8(-5), above_tie, 3.01, 0.1, 7)
    assert given == (True, -56, 65535, -(2**63), -5, 1 + 2**-10, 3.015625, float(np.float32(0.1)), 7.0)


@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
def test_a_tensor_result_is_an_array_with_the_sign_of_the_arguments(module, dtype):
    x = np.arange(50, dtype=dtype)
    total = module.add(x, x)
    assert total.dtype == dtype and total.flags.writeable and np.array_equal(total, 2 * np.arange(50))
    assert module.add(x[:0], x[:0]).shape == (0,)


def test_a_writable_tensor_is_updated_in_place(module):
    row = np.zeros(4, np.float32)
    assert module.put(row, 2.5).tolist() == row.tolist() == [0, 2.5, 0, 0]


def test_other_elements(module):
    given = np.array([1.5, -3], ml_dtypes.bfloat16), np.array(True), np.array([1 + 2j], np.complex64)
    for returned, argument in zip(module.same(*given), given, strict=True):
        assert returned.dtype == argument.dtype and np.array_equal(returned, argument)
        assert not np.shares_memory(returned, argument)


def test_returned_views(module):
    views = module.views(np.array([1, 2, 3, 4], np.int16))
    assert [view.tolist() for view in views] == [[2, 4], [1, 2, 3, 4], [3, 4]]


def test_a_view_keeps_its_memory(host):
    x = np.array([1, 2, 3, 4], np.int16)
    odd, copy, tail = host.views(x)
    assert odd.base is x and tail.base is copy.base and np.shares_memory(copy, tail)


def test_each_module_has_its_own_globals_and_outlives_its_results(host):
    one, other = polyhex.compile(KERNELS), polyhex.compile(KERNELS).count
    first, second, third = one.count(), one.count(), other()
    del one, other
    gc.collect()
    assert (first[0], second[0], third[0]) == (1, 2, 1)


def test_a_buffer_that_the_module_keeps_is_copied():
    module = polyhex.compile("""memref.global "private" @kept : memref<memref<8xi64>> = uninitialized
    func.func @make(%value: i64) {
      %buffer = memref.alloc() : memref<8xi64>
      linalg.fill ins(%value : i64) outs(%buffer : memref<8xi64>)
      %kept = memref.get_global @kept : memref<memref<8xi64>>
      memref.store %buffer, %kept[] : memref<memref<8xi64>>
      return
    }
    func.func @get() -> memref<8xi64> {
      %kept = memref.get_global @kept : memref<memref<8xi64>>
      %buffer = memref.load %kept[] : memref<memref<8xi64>>
      return %buffer : memref<8xi64>
    }""")
    module.make(5)
    assert module.get().tolist() == module.get().tolist() == [5] * 8


def test_a_failed_assertion_is_an_exception(module):
    with pytest.raises(polyhex.Error, match="insist.. has failed an assertion: it must be so|status 134"):
        module.insist(False)
    assert module.insist(True)


def test_libm_printing_and_the_name_of_a_method(module, capfd):
    assert module["check"](0.5) == math.cos(0.5)
    assert capfd.readouterr().out == "0.877583\n"


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_and_the_buffer_protocol_share_their_memory(host):
    result = np.zeros(3, np.int32)
    host.shift(array.array("i", [1, 2, 3]), OnlyDLPack(result), 1)
    assert result.tolist() == [2, 3, 4]
    written = array.array("i", [0, 0, 0])
    host.shift(OnlyDLPack(result), written, 1)
    assert written.tolist() == [3, 4, 5]
    result.flags.writeable = False
    with pytest.raises(ValueError, match="'result' is read-only"):
        host.shift(written, OnlyDLPack(result), 1)


class Bfloat16Tensor:
    """Shares 16-bit integers as bfloat16, in either version of DLPack."""

    def __init__(self, bits, is_versioned):
        self.bits, self.is_versioned = bits, is_versioned

    def __dlpack__(self, **_):
        from polyhex._dlpack import capsule_name, capsule_pointer

        capsule = self.bits.__dlpack__(max_version=(1, 0) if self.is_versioned else None)
        head = ctypes.string_at(address := capsule_pointer(capsule, capsule_name(capsule)), 56)
        # The code of unsigned integers, their bits and their lanes.
        ctypes.c_uint8.from_address(address + head.rindex(b"\1\x10\1\0", 0, 56 if self.is_versioned else 24)).value = 4
        return capsule


@pytest.mark.parametrize("is_versioned", [False, True])
def test_bfloat16_through_dlpack(host, is_versioned):
    numbers = np.array([1.5, -3], ml_dtypes.bfloat16)
    tensor = Bfloat16Tensor(numbers.view("u2"), is_versioned)
    assert np.array_equal(host.same(tensor, np.array(True), np.zeros(1, np.complex64))[0], numbers)
    with pytest.raises(TypeError, match="'source' must have the dtype int32 or uint32, not bfloat16"):
        host.shift(tensor, np.zeros(2, np.int32), 1)


def test_hexagon_reports_packets_that_do_not_depend_on_addresses(host, hexagon):
    counts = []
    for start, size in [(0, 1024), (3, 1024), (0, 8192)]:
        hexagon.shift(np.zeros(start + size, np.int32)[start:], np.zeros(size, np.int32), 1)
        counts.append(hexagon.shift.packets)
    assert 1024 // 32 < counts[0] == counts[1] < counts[2] < 8192 // 4
    assert host.shift.packets is None


def test_a_crash_under_qemu_is_an_exception():
    text = """func.func @peek(%x: memref<1xi32>, %at: memref<index>) -> i32 {
      %i = memref.load %at[] : memref<index>
      %y = memref.load %x[%i] : memref<1xi32>
      return %y : i32
    }"""
    with pytest.raises(polyhex.Error, match="touched memory outside its buffers"):
        polyhex.compile(text, target="hexagon-v66").peek(np.zeros(1, np.int32), np.array(1 << 28, np.int32))


def test_aarch64():
    text = "func.func @same(%x: tensor<?xindex>) -> tensor<?xindex> { return %x : tensor<?xindex> }"
    same = polyhex.compile(text, target="aarch64").same
    assert same(np.array([1 << 40, -1])).tolist() == [1 << 40, -1] and same.packets is None


def test_calls_from_several_threads(host):
    x = np.arange(5000, dtype=np.int32)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda k: np.array_equal(host.add(x * k, x), x * (k + 1)), range(400)))


def test_the_gil_is_released():
    """Each of two calls goes on until it has seen the other, or gives up after some seconds."""
    meet = polyhex.compile("""func.func @meet(%here: memref<2xi32>, %me: index, %other: index) -> i32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %most = arith.constant 1000000000 : i32
      %before = memref.atomic_rmw addi %one, %here[%me] : (i32, memref<2xi32>) -> i32
      %end:2 = scf.while (%tries = %zero) : (i32) -> (i32, i32) {
        %seen = memref.atomic_rmw addi %zero, %here[%other] : (i32, memref<2xi32>) -> i32
        %alone = arith.cmpi eq, %seen, %zero : i32
        %patient = arith.cmpi slt, %tries, %most : i32
        %again = arith.andi %alone, %patient : i1
        scf.condition(%again) %tries, %seen : i32, i32
      } do {
      ^next(%tries: i32, %seen: i32):
        %more = arith.addi %tries, %one : i32
        scf.yield %more : i32
      }
      return %end#1 : i32
    }""").meet
    here = np.zeros(2, np.int32)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(meet, [here, here], [0, 1], [1, 0])) == [1, 1]


def test_openmp_outlives_a_module():
    text = """func.func @fill(%x: memref<4096x1024xi32>, %value: i32) {
      linalg.fill ins(%value : i32) outs(%x : memref<4096x1024xi32>)
      return
    }"""
    x = np.zeros((4096, 1024), np.int32)
    for value in (1, 2):
        polyhex.compile(text, threads=2).fill(x, value)
        gc.collect()
        assert (x == value).all()
    with open("/proc/self/maps") as maps:
        assert "libomp" in maps.read()


def test_calls_leak_nothing(host):
    class Heap(ctypes.Structure):
        _fields_ = [("before", ctypes.c_size_t * 7), ("used", ctypes.c_size_t), ("after", ctypes.c_size_t * 2)]

    heap = ctypes.CDLL(None).mallinfo2
    heap.restype = Heap
    x, short, foreign = np.zeros(16, np.int32), np.zeros(4, np.int16), OnlyDLPack(np.zeros(16, np.int32))

    def usage():
        for _ in range(2000):
            host.add(x, b=foreign), host.views(short), host.count()
            with pytest.raises(TypeError):
                host.add(x, short)
        gc.collect()
        return np.array([heap().used, sys.getallocatedblocks(), sys.getrefcount(x), sys.getrefcount(short)])

    first = usage()
    assert (usage() - first <= [8000, 500, 0, 0]).all()
