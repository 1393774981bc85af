from pathlib import Path

import numpy as np
import polyhex
import pytest

SOURCE = """
#include <stddef.h>
#include <stdint.h>
typedef const uint8_t pixel;
enum mode { ADD, SUBTRACT };
static int helper(void) { return 1; }

void widen(int h, size_t w, pixel in[restrict h][w + 1], int16_t out[h][w]) {
  for (int y = 0; y < h; y++)
    for (size_t x = 0; x < w; x++) out[y][x] = in[y][x] - in[y][x + 1];
}
float total(const float *x, int n, enum mode mode, _Bool twice) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += mode == ADD ? x[i] : -x[i];
  return twice ? 2 * sum : sum;
}
uint32_t narrow(uint8_t a, int8_t b, uint64_t c) { return a + b + (c >> 32); }
double corner(int n, double (*const rows)[n], const char (*fixed)[3]) { return rows[1][n - 1] + fixed[0][2]; }
void opaque(void *p) {}
int many(int a, ...) { return helper(); }
int *address(int *p) { return p; }
int main(void) { return 0; }
"""


@pytest.fixture(scope="module", params=["host", "hexagon-v66"])
def c(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("c") / "kernels.c"
    path.write_text(SOURCE)
    return polyhex.compile(path, target=request.param)


def test_calls(c):
    assert c.functions == ("widen", "total", "narrow", "corner", "opaque", "many", "address")
    picture, out = np.random.default_rng(0).integers(256, size=(5, 301), dtype="u1"), np.zeros((5, 300), "i2")
    picture.flags.writeable = False
    c.widen(5, 300, picture, out=out)
    assert np.array_equal(out, -np.diff(picture.astype(int)))
    assert c.total(np.arange(6, dtype="f4").reshape(2, 3), 6, mode=1, twice=True) == -30
    assert c.narrow(200, -100, 0xF0000000 << 32) == 0xF0000064
    assert c.corner(2, np.array([[1.0, 2], [3, 4]]), np.array([[0, 0, 5]], "u1")) == 9


BYTES, WORDS = np.zeros((2, 4), "u1"), np.zeros((2, 3), "i2")


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        ("widen", (3, 3, BYTES, WORDS), "dimension 0 of 'in' has the size 2, and .*kernels.c:8.* uses the index 2"),
        ("widen", (2, 2, BYTES, WORDS), r"not 4 \(from dimension 1 of 'in'\) and 3 \(from 'w'\)"),
        ("widen", (2, 3, BYTES, WORDS.view("u2")), "'out' must have the dtype int16, not uint16"),
        ("widen", (2, 3, BYTES, np.broadcast_to(WORDS, (2, 3))), "'out' is read-only"),
        ("widen", (1, 3, WORDS.view("u1")[:1, :4], WORDS), "'out' must not overlap 'in'"),
        ("total", (np.zeros((2, 3), "f4").T, 6, 0, False), "'x' must be C-contiguous"),
        ("corner", (3, np.zeros((2, 2)), BYTES[:1, :3]), r"not 2 \(from dimension 1 of 'rows'\) and 3"),
        ("corner", (2, np.zeros((2, 2)), BYTES), r"'fixed' must have the shape \(any, 3\)"),
        ("opaque", (BYTES,), "argument 'p' is neither a number nor a pointer to numbers"),
        ("many", (1,), "a variable number of arguments"),
        ("address", (BYTES,), "its result is no number"),
    ],
)
def test_refusals(c, function, given, message):
    with pytest.raises((TypeError, ValueError, polyhex.Error), match=message):
        c[function](*given)


def test_sizes_that_are_unsigned_or_in_parentheses(cache):
    Path("f.c").write_text("""#define M (8)
    void small(unsigned char n, float x[n][n]) {}
    void large(unsigned long n, float x[n]) {}
    void nested(int n, float x[n][n + M], float y[20 - (n - (1 + M)) - 25]) {}""")
    c, x = polyhex.compile("f.c"), np.zeros((200, 200), "f4")
    rows = np.zeros((2, 10), "f4")
    c.small(200, x)
    c.nested(2, rows, x[0, :2])
    for function, *given in [
        (c.small, 200, x[:199]),
        (c.large, 2**63, x),
        (c.nested, 2, rows[:1], x),
        (c.nested, 2, x, x),
        (c.nested, 2, rows, x[0, :1]),
    ]:
        with pytest.raises(ValueError, match="size"):
            function(*given)


def test_the_sizes_of_a_typedef(cache):
    Path("f.c").write_text("""typedef float matrix[1 + 2][4], row[4];
    typedef const matrix constant;
    typedef constant constant;
    void f(constant a, const row b, matrix *pointer, int n, row rows[n]) {}""")
    f, x = polyhex.compile("f.c").f, np.zeros((3, 4), "f4")
    good = {"a": x, "b": x[0], "pointer": x[None], "n": 2, "rows": x[:2]}
    f(**good)
    for name, wrong in [("a", x[:2]), ("b", x[0, :3]), ("pointer", x[None, :2]), ("rows", x[:1])]:
        with pytest.raises(ValueError, match=f"'{name}'"):
            f(**good | {name: wrong})
