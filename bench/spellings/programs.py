"""The kernels, each stated once in the language of the HVX benchmark."""

from lang import (
    I8,
    I16,
    I32,
    U8,
    U16,
    Body,
    Buffer,
    Nest,
    Suite,
    fold,
    loops,
    minimum,
    total,
    weighted,
)  # fmt: skip

H, W = 32, 512
Y, X = PIXELS = loops(y=H, x=W)
SRC, OUT = Buffer("src", "in", U8, (H, W)), Buffer("out", "out", U8, (H, W))
PADDED = Buffer("src", "in", U8, (H + 2, W + 128))

KERNELS = kernel = Suite()


@kernel
def add() -> Body:
    """Saturating sum of two images."""
    other = Buffer("other", "in", U8, (H, W))
    return [SRC, other, OUT], [Nest(PIXELS, OUT.store((Y, X), minimum(SRC(Y, X) + other(Y, X), 255)))]


@kernel
def blur() -> Body:
    """3×3 binomial blur."""
    rows = [weighted([PADDED(Y + dy, X + dx) for dx in range(3)], (1, 2, 1)) for dy in range(3)]
    return [PADDED, OUT], [Nest(PIXELS, OUT.store((Y, X), (weighted(rows, (1, 2, 1)) + 8) >> 4))]


@kernel
def two_stages() -> Body:
    """3×3 sum, along the rows into a temporary and then down the columns."""
    rows = Buffer("rows", "temp", U16, (H + 2, W))
    y, x = loops(y=H + 2, x=W)
    across = rows.store((y, x), PADDED(y, x) + PADDED(y, x + 1) + PADDED(y, x + 2))
    down = OUT.store((Y, X), (rows(Y, X) + rows(Y + 1, X) + rows(Y + 2, X)) >> 4)
    return [PADDED, rows, OUT], [Nest([y, x], across), Nest(PIXELS, down)]


@kernel
def matmul() -> Body:
    """Product of matrices of bytes, summed in words."""
    a, b = Buffer("a", "in", U8, (32, 64)), Buffer("b", "in", U8, (64, 128))
    out = Buffer("out", "out", I32, (32, 128))
    i, j, k = loops(i=32, j=128, k=64)
    return [a, b, out], [Nest([i, j], out.store((i, j), total([k], a(i, k) * b(k, j))))]


@kernel
def matvec() -> Body:
    """Matrix-vector product."""
    weights, out = Buffer("weights", "in", I8, (W,)), Buffer("out", "out", I32, (H,))
    return [SRC, weights, out], [Nest([Y], out.store((Y,), total([X], SRC(Y, X) * weights(X))))]


@kernel
def row_sums() -> Body:
    """Sum along each row."""
    out = Buffer("out", "out", I32, (H,))
    return [SRC, out], [Nest([Y], out.store((Y,), total([X], SRC(Y, X))))]


@kernel
def column_sums() -> Body:
    """Sum down each column."""
    out = Buffer("out", "out", I32, (W,))
    return [SRC, out], [Nest([X], out.store((X,), total([Y], SRC(Y, X))))]


@kernel
def column_max() -> Body:
    """Greatest element of each column."""
    src, out = Buffer("src", "in", I16, (H, W)), Buffer("out", "out", I16, (W,))
    return [src, out], [Nest([X], out.store((X,), fold("max", [Y], src(Y, X), -32768)))]


@kernel
def least() -> Body:
    """Running minimum of a whole image."""
    src, out = Buffer("src", "in", I32, (H, W)), Buffer("out", "out", I32, (1,))
    return [src, out], [Nest([], out.store((0,), fold("min", PIXELS, src(Y, X), 2**31 - 1)))]


@kernel
def convolution() -> Body:
    """A filter of five run-time taps along each row."""
    src, taps = Buffer("src", "in", I16, (H, W + 64)), Buffer("taps", "in", I16, (5,))
    out = Buffer("out", "out", I32, (H, W))
    (k,) = loops(k=5)
    return [src, taps, out], [Nest(PIXELS, out.store((Y, X), total([k], src(Y, X + k) * taps(k))))]


@kernel
def transpose() -> Body:
    """Transpose of bytes."""
    src, out = Buffer("src", "in", U8, (128, 256)), Buffer("out", "out", U8, (256, 128))
    y, x = loops(y=256, x=128)
    return [src, out], [Nest([y, x], out.store((y, x), src(x, y)))]
