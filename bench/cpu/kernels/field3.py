"""Another twelve kernels of the field, written without regard to what polyhex does well."""

from math import cos, exp, log, sin, sqrt

import numpy as np
from numpy import int32, intp, uint8

from kernel import Array, kernel, temporary


@kernel("kde", "f64", "m, m, n", dynamic=True)
def kde(density: Array, grid: Array, samples: Array, width: float = 0.1, m: int = 200, n: int = 2000) -> None:
    """A density estimated with Gaussian kernels"""
    for i in range(m):
        total = 0.0
        for j in range(n):
            u = (grid[i] - samples[j]) / width
            total += exp(-0.5 * u * u)
        density[i] = total / (n * width * 2.5066282746310002)


def uniform(_a: Array, _b: Array, u: Array, v: Array) -> None:
    u[...], v[...] = 0.5 - 0.5 * u, 0.5 + 0.5 * v


@kernel("box-muller", "f32", "n, n, n, n", condition=uniform)
def box_muller(a: Array, b: Array, u: Array, v: Array, n: int = 100_000) -> None:
    """Normal random numbers from uniform ones"""
    for i in range(n):
        radius = sqrt(-2 * log(u[i]))
        a[i] = radius * cos(6.2831853 * v[i])
        b[i] = radius * sin(6.2831853 * v[i])


@kernel("search-int8", "i32", "m, m, i8: m d, i8: n d", dynamic=True)
def search_int8(
    nearest: Array, score: Array, queries: Array, stored: Array, m: int = 10, n: int = 3000, d: int = 384
) -> None:
    """The stored embedding that has the greatest dot product with each query"""
    for i in range(m):
        score[i] = -2_000_000_000
        nearest[i] = 0
        for j in range(n):
            dot = int32(0)
            for k in range(d):
                dot += int32(queries[i, k]) * int32(stored[j, k])
            if dot > score[i]:
                score[i] = dot
                nearest[i] = j


def small_bias(_out: Array, _image: Array, _weight: Array, bias: Array) -> None:
    bias %= 50_000


@kernel("conv-int8", "i32", "u8: h w f, u8: hp wp c, i8: f 3 3 c, f", condition=small_bias)
def conv_int8(
    out: Array, image: Array, weight: Array, bias: Array,
    h: int = 14, w: int = 14, hp: int = 16, wp: int = 16, c: int = 96, f: int = 96,
) -> None:  # fmt: skip
    """A quantized 3x3 layer with zero points, channels last"""
    for y in range(h):
        for x in range(w):
            for o in range(f):
                total = bias[o]
                for dy in range(3):
                    for dx in range(3):
                        for i in range(c):
                            total += (int32(image[y + dy, x + dx, i]) - 121) * int32(weight[o, dy, dx, i])
                out[y, x, o] = uint8(min(max(((total + 2048) >> 12) + 110, 0), 255))


def ascending(_out: Array, _points: Array, knots: Array, _values: Array) -> None:
    knots[...] = np.cumsum(knots + 1.5)
    knots[...] = 2 * (knots - knots[0]) / (knots[-1] - knots[0]) - 1


@kernel("interp", "f64", "n, n, k, k", dynamic=True, condition=ascending)
def interp(out: Array, points: Array, knots: Array, values: Array, n: int = 40_000, k: int = 1000) -> None:
    """Linear interpolation in an uneven table, by binary search"""
    for i in range(n):
        low = intp(0)
        high = intp(k - 1)
        while high - low > 1:
            middle = (low + high) >> 1
            if knots[middle] <= points[i]:
                low = middle
            else:
                high = middle
        share = (points[i] - knots[low]) / (knots[high] - knots[low])
        out[i] = values[low] + share * (values[high] - values[low])


@kernel("ray-march", "f32", "h w", slack=0.01)
def ray_march(depth: Array, h: int = 150, w: int = 200) -> None:
    """Sphere tracing of a torus above a floor"""
    for y in range(h):
        for x in range(w):
            u = (x - 0.5 * w) / h
            v = (0.5 * h - y) / h - 0.3
            scale = 1 / sqrt(u * u + v * v + 1)
            t = 0.0
            for _step in range(64):
                px = t * scale * u
                py = t * scale * v + 1.5
                pz = t * scale - 4
                ring = sqrt(px * px + pz * pz) - 1.2
                clearance = min(sqrt(ring * ring + py * py) - 0.4, py + 1)
                if clearance < 0.001 or t > 20:
                    break
                t += clearance
            depth[y, x] = t


@kernel("extrema", "f32", "i32: m, i32: m, m, m, m n", dynamic=True)
def extrema(trough: Array, crest: Array, swing: Array, rms: Array, X: Array, m: int = 32, n: int = 10_000) -> None:
    """For each channel of a recording: where it is least and greatest, the difference, and the power"""
    for i in range(m):
        least = X[i, 0]
        most = X[i, 0]
        at_least = int32(0)
        at_most = int32(0)
        energy = 0.0
        for j in range(n):
            if X[i, j] < least:
                least = X[i, j]
                at_least = int32(j)
            if X[i, j] > most:
                most = X[i, j]
                at_most = int32(j)
            energy += X[i, j] * X[i, j]
        trough[i] = at_least
        crest[i] = at_most
        swing[i] = most - least
        rms[i] = sqrt(energy / n)


@kernel("rotate-stress", "f64", "n 3 3, n 3 3, n 3 3")
def rotate_stress(out: Array, R: Array, S: Array, n: int = 10_000) -> None:
    """R S R' for each element of a mesh"""
    half = temporary(3, 3)
    for e in range(n):
        for i in range(3):
            for j in range(3):
                half[i, j] = 0
                for k in range(3):
                    half[i, j] += R[e, i, k] * S[e, k, j]
        for i in range(3):
            for j in range(3):
                out[e, i, j] = 0
                for k in range(3):
                    out[e, i, j] += half[i, k] * R[e, j, k]


def bell(_out: Array, _image: Array, spatial: Array) -> None:
    side = np.exp(-(np.arange(-2, 3) ** 2) / 4.5)
    spatial[...] = np.outer(side, side)


@kernel("bilateral", "f32", "h w, hp wp, 5 5", condition=bell)
def bilateral(
    out: Array, image: Array, spatial: Array,
    sharpness: float = 4.0, h: int = 120, w: int = 200, hp: int = 124, wp: int = 204,
) -> None:  # fmt: skip
    """A 5x5 blur that keeps edges"""
    for y in range(h):
        for x in range(w):
            total = 0.0
            weights = 0.0
            for dy in range(5):
                for dx in range(5):
                    gap = image[y + dy, x + dx] - image[y + 2, x + 2]
                    weight = spatial[dy, dx] * exp(-sharpness * gap * gap)
                    total += weight * image[y + dy, x + dx]
                    weights += weight
            out[y, x] = total / weights


def goods(_best: Array, weight: Array, worth: Array) -> None:
    weight[...], worth[...] = 1 + weight % 100, 1 + worth % 1000


@kernel("knapsack", "i32", "n1 room, n, n", dynamic=True, condition=goods)
def knapsack(best: Array, weight: Array, worth: Array, n: int = 150, n1: int = 151, room: int = 3001) -> None:
    """The table of the 0/1 knapsack problem"""
    for j in range(room):
        best[0, j] = 0
    for i in range(n):
        for j in range(room):
            if intp(weight[i]) <= j:
                best[i + 1, j] = max(best[i, j], best[i, j - intp(weight[i])] + worth[i])
            else:
                best[i + 1, j] = best[i, j]


def concentrations(_next_u: Array, _next_v: Array, U: Array, V: Array) -> None:
    U[...], V[...] = 0.6 + 0.3 * U, 0.25 + 0.2 * V


@kernel("gray-scott", "f32", "h w, h w, h w, h w", condition=concentrations)
def gray_scott(
    next_u: Array,
    next_v: Array,
    U: Array,
    V: Array,
    feed: float = 0.035,
    kill: float = 0.065,
    h: int = 300,
    w: int = 400,
) -> None:
    """A step of reaction and diffusion on a torus"""
    for y in range(h):
        above = y - 1 if y > 0 else h - 1
        below = y + 1 if y < h - 1 else 0
        for x in range(w):
            left = x - 1 if x > 0 else w - 1
            right = x + 1 if x < w - 1 else 0
            u = U[y, x]
            v = V[y, x]
            spread_u = U[above, x] + U[below, x] + U[y, left] + U[y, right] - 4 * u
            spread_v = V[above, x] + V[below, x] + V[y, left] + V[y, right] - 4 * v
            next_u[y, x] = u + 0.16 * spread_u - u * v * v + feed * (1 - u)
            next_v[y, x] = v + 0.08 * spread_v + u * v * v - (feed + kill) * v


def stable(_out: Array, _signal: Array, sections: Array) -> None:
    sections[...] = [[0.2, 0.4, 0.2, 1, -0.5 - 0.1 * k, 0.2 + 0.15 * k] for k in range(4)]


@kernel("biquads", "f64", "m n, m n, 4 6", dynamic=True, condition=stable)
def biquads(out: Array, signal: Array, sections: Array, m: int = 16, n: int = 6000) -> None:
    """Four second-order sections on each channel, as SciPy's sosfilt runs them"""
    state = temporary(4, 2)
    for i in range(m):
        for s in range(4):
            state[s, 0] = 0
            state[s, 1] = 0
        for t in range(n):
            sample = signal[i, t]
            for s in range(4):
                result = sections[s, 0] * sample + state[s, 0]
                state[s, 0] = sections[s, 1] * sample - sections[s, 4] * result + state[s, 1]
                state[s, 1] = sections[s, 2] * sample - sections[s, 5] * result
                sample = result
            out[i, t] = sample
