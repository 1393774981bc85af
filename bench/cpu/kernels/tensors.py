"""Convolutions, products, contractions, permutations and image pipelines."""

from numpy import float32

from kernel import Array, kernel, temporary


@kernel("conv-nchw", "f32", "b f h w, b c hh ww, f c r r")
def conv_nchw(
    out: Array, image: Array, weight: Array,
    b: int = 2, f: int = 64, c: int = 48, h: int = 56, w: int = 56, r: int = 3,
    hh: int = 58, ww: int = 58,
) -> None:  # fmt: skip
    """A 3x3 convolution layer with ReLU, channels first"""
    for n in range(b):
        for o in range(f):
            for y in range(h):
                for x in range(w):
                    total = 0.0
                    for i in range(c):
                        for dy in range(r):
                            for dx in range(r):
                                total += image[n, i, y + dy, x + dx] * weight[o, i, dy, dx]
                    out[n, o, y, x] = max(total, 0)


@kernel("conv-depthwise", "f32", "h w c, hh ww c, r r c")
def conv_depthwise(
    out: Array, image: Array, weight: Array,
    c: int = 96, h: int = 112, w: int = 112, r: int = 5, hh: int = 116, ww: int = 116,
) -> None:  # fmt: skip
    """A 5x5 depthwise convolution, channels last"""
    for y in range(h):
        for x in range(w):
            for i in range(c):
                out[y, x, i] = 0
                for dy in range(r):
                    for dx in range(r):
                        out[y, x, i] += image[y + dy, x + dx, i] * weight[dy, dx, i]


@kernel("conv-2d", "f32", "h w, hh ww, r r")
def conv_2d(
    out: Array, image: Array, weight: Array,
    h: int = 1000, w: int = 1500, r: int = 9, hh: int = 1008, ww: int = 1508,
) -> None:  # fmt: skip
    """A 9x9 filter on one plane"""
    for y in range(h):
        for x in range(w):
            out[y, x] = 0
            for dy in range(r):
                for dx in range(r):
                    out[y, x] += image[y + dy, x + dx] * weight[dy, dx]


@kernel("batched-odd", "f32", "b m n, b m p, b p n")
def batched_odd(C: Array, A: Array, B: Array, b: int = 200, m: int = 67, n: int = 75, p: int = 93) -> None:
    """Many small products of odd sizes"""
    for s in range(b):
        for i in range(m):
            for j in range(n):
                for k in range(p):
                    C[s, i, j] += A[s, i, k] * B[s, k, j]


@kernel(
    "gemm-nt-dynamic", "f32", "m n, m p, n p", dynamic=True,
    blas="cblas_sgemm(ROW, N, T, m, n, p, 1, A_data, p, B_data, p, 1, C_data, n);",
)  # fmt: skip
def gemm_nt(C: Array, A: Array, B: Array, m: int = 613, n: int = 727, p: int = 541) -> None:
    """C += A B', with sizes known at run time"""
    for i in range(m):
        for j in range(n):
            for k in range(p):
                C[i, j] += A[i, k] * B[j, k]


@kernel(
    "gemm-tn-dynamic", "f64", "m n, p m, p n", dynamic=True,
    blas="cblas_dgemm(ROW, T, N, m, n, p, 1, A_data, m, B_data, n, 1, C_data, n);",
)  # fmt: skip
def gemm_tn(C: Array, A: Array, B: Array, m: int = 509, n: int = 631, p: int = 587) -> None:
    """C += A' B, with sizes known at run time"""
    for k in range(p):
        for i in range(m):
            for j in range(n):
                C[i, j] += A[k, i] * B[k, j]


@kernel("batched-tiny", "f64", "b m n, b m p, b p n", dynamic=True)
def batched_tiny(C: Array, A: Array, B: Array, b: int = 20_000, m: int = 5, n: int = 7, p: int = 6) -> None:
    """Products too small to tile, with sizes known at run time"""
    for s in range(b):
        for i in range(m):
            for j in range(n):
                for k in range(p):
                    C[s, i, j] += A[s, i, k] * B[s, k, j]


@kernel("min-plus", "i32", "n n, n n, n n")
def min_plus(C: Array, A: Array, B: Array, n: int = 650) -> None:
    """A matrix product in the tropical semiring"""
    for i in range(n):
        for j in range(n):
            for k in range(n):
                C[i, j] = min(C[i, j], A[i, k] + B[k, j])


@kernel("contraction", "f64", "n n n n, n m n m, m n m n")
def contraction(C: Array, A: Array, B: Array, n: int = 24, m: int = 26) -> None:
    """C[a, b, c, d] += A[a, e, b, f] B[f, d, e, c], as in coupled-cluster methods"""
    for a in range(n):
        for b in range(n):
            for c in range(n):
                for d in range(n):
                    for e in range(m):
                        for f in range(m):
                            C[a, b, c, d] += A[a, e, b, f] * B[f, d, e, c]


@kernel("mttkrp", "f64", "n r, n n n, n r, n r")
def mttkrp(M: Array, X: Array, B: Array, C: Array, n: int = 160, r: int = 48) -> None:
    """A tensor times a Khatri-Rao product"""
    for i in range(n):
        for j in range(r):
            for k in range(n):
                for s in range(n):
                    M[i, j] += X[i, k, s] * (B[k, j] * C[s, j])


@kernel("transpose", "f32", "n m, m n")
def transpose(out: Array, A: Array, m: int = 3000, n: int = 2048) -> None:
    """A matrix transpose"""
    for i in range(m):
        for j in range(n):
            out[j, i] = A[i, j]


@kernel("permute", "f32", "d b c a, a b c d")
def permute(out: Array, A: Array, a: int = 96, b: int = 28, c: int = 30, d: int = 80) -> None:
    """The first and last of four axes change places"""
    for i in range(a):
        for j in range(b):
            for k in range(c):
                for s in range(d):
                    out[s, j, k, i] = A[i, j, k, s]


@kernel("harris", "f32", "h w, h w")
def harris(out: Array, image: Array, h: int = 1536, w: int = 2560) -> None:
    """The Harris corner response, one stage at a time"""
    u = temporary(h, w)
    v = temporary(h, w)
    uu = temporary(h, w)
    uv = temporary(h, w)
    vv = temporary(h, w)
    for y in range(1, h - 1):
        for x in range(1, w - 1):
            u[y, x] = image[y, x + 1] - image[y, x - 1]
            v[y, x] = image[y + 1, x] - image[y - 1, x]
    for y in range(1, h - 1):
        for x in range(2, w - 2):
            uu[y, x] = u[y, x - 1] * u[y, x - 1] + u[y, x] * u[y, x] + u[y, x + 1] * u[y, x + 1]
            uv[y, x] = u[y, x - 1] * v[y, x - 1] + u[y, x] * v[y, x] + u[y, x + 1] * v[y, x + 1]
            vv[y, x] = v[y, x - 1] * v[y, x - 1] + v[y, x] * v[y, x] + v[y, x + 1] * v[y, x + 1]
    for y in range(2, h - 2):
        for x in range(2, w - 2):
            a = uu[y - 1, x] + uu[y, x] + uu[y + 1, x]
            b = uv[y - 1, x] + uv[y, x] + uv[y + 1, x]
            c = vv[y - 1, x] + vv[y, x] + vv[y + 1, x]
            out[y, x] = a * c - b * b - 0.04 * (a + c) * (a + c)


@kernel("unsharp-dynamic", "f32", "h w, h w", dynamic=True)
def unsharp(out: Array, image: Array, amount: float = 0.8, h: int = 2160, w: int = 3840) -> None:
    """An unsharp mask with a separable blur, with sizes known at run time"""
    across = temporary(h, w)
    blurred = temporary(h, w)
    for y in range(h):
        for x in range(2, w - 2):
            across[y, x] = (
                image[y, x - 2] + 4 * image[y, x - 1] + 6 * image[y, x]
                + 4 * image[y, x + 1] + image[y, x + 2]
            )  # fmt: skip
    for y in range(2, h - 2):
        for x in range(2, w - 2):
            blurred[y, x] = (
                across[y - 2, x] + 4 * across[y - 1, x] + 6 * across[y, x]
                + 4 * across[y + 1, x] + across[y + 2, x]
            ) / 256  # fmt: skip
    for y in range(2, h - 2):
        for x in range(2, w - 2):
            out[y, x] = min(max(image[y, x] + amount * (image[y, x] - blurred[y, x]), -float32(1)), 1)


@kernel(
    "linalg-matmul", "f32", "m n, m p, p n",
    linalg="linalg.matmul ins(%A, %B : {A}, {B}) outs(%C : {C})",
    blas="cblas_sgemm(ROW, N, N, m, n, p, 1, *A, p, *B, n, 1, *C, n);",
)  # fmt: skip
def matmul(C: Array, A: Array, B: Array, m: int = 512, n: int = 768, p: int = 640) -> None:
    """C += A B"""
    for i in range(m):
        for j in range(n):
            for k in range(p):
                C[i, j] += A[i, k] * B[k, j]


@kernel(
    "linalg-conv", "f32", "b h w f, b hh ww c, r r c f",
    linalg="linalg.conv_2d_nhwc_hwcf {{strides = dense<2> : tensor<2xi64>}} "
    "ins(%image, %weight : {image}, {weight}) outs(%out : {out})",
)  # fmt: skip
def conv_nhwc(
    out: Array, image: Array, weight: Array,
    b: int = 4, f: int = 96, c: int = 64, h: int = 28, w: int = 28, r: int = 3,
    hh: int = 57, ww: int = 57,
) -> None:  # fmt: skip
    """A 3x3 convolution layer with stride 2, channels last"""
    for n in range(b):
        for y in range(h):
            for x in range(w):
                for o in range(f):
                    for dy in range(r):
                        for dx in range(r):
                            for i in range(c):
                                out[n, y, x, o] += image[n, 2 * y + dy, 2 * x + dx, i] * weight[dy, dx, i, o]
