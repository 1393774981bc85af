"""The `field3` suite as whole-array code."""

from types import ModuleType

import numpy as np
import scipy.signal
from jax import lax

from peers.arrays import Outputs, Tensor


def kde(xp: ModuleType, grid: Tensor, samples: Tensor, width: float) -> Outputs:
    gap = grid[:, None] - samples
    return (xp.exp(gap * gap * (-0.5 / width**2)).sum(axis=1) / (samples.size * width * 2.5066282746310002),)


def box_muller(xp: ModuleType, u: Tensor, v: Tensor) -> Outputs:
    radius, angle = xp.sqrt(-2 * xp.log(u)), 6.2831853 * v
    return radius * xp.cos(angle), radius * xp.sin(angle)


def exact_product(xp: ModuleType, a: Tensor, b: Tensor) -> Tensor:
    """a b' of bytes. NumPy goes through sgemm, which is exact for sums below 2^24"""
    if xp is np:
        return (a.astype(np.float32, copy=False) @ b.astype(np.float32).T).astype(np.int32)
    return lax.dot(a, b.T, preferred_element_type=np.int32)


def search_int8(xp: ModuleType, queries: Tensor, stored: Tensor) -> Outputs:
    dots = exact_product(xp, queries, stored)
    return dots.argmax(axis=1).astype(np.int32), dots.max(axis=1)


def conv_int8(xp: ModuleType, image: Tensor, weight: Tensor, bias: Tensor) -> Outputs:
    """On patches. Flipping the top bit subtracts 128, and the bias takes the rest of the zero point"""
    h, w, signed = image.shape[0] - 2, image.shape[1] - 2, (image ^ 128).astype(np.int8)
    patches = xp.concatenate([signed[dy : dy + h, dx : dx + w] for dy, dx in np.ndindex(3, 3)], axis=2)
    filters = weight.reshape(bias.size, -1)
    total = exact_product(xp, patches.reshape(h * w, -1), filters) + (bias + 7 * filters.sum(axis=1, dtype=np.int32))
    return (xp.clip(((total + 2048) >> 12) + 110, 0, 255).astype(np.uint8).reshape(h, w, -1),)


def interp(xp: ModuleType, points: Tensor, knots: Tensor, values: Tensor) -> Outputs:
    return (xp.interp(points, knots, values),)


def ray_march(xp: ModuleType, h: int = 150, w: int = 200) -> Outputs:
    u = (xp.arange(w, dtype=np.float32)[None, :] - 0.5 * w) / h
    v = (0.5 * h - xp.arange(h, dtype=np.float32)[:, None]) / h - 0.3
    scale = 1 / xp.sqrt(u * u + v * v + 1)

    def step(_: Tensor, t: Tensor) -> Tensor:
        px, py, pz = t * scale * u, t * scale * v + 1.5, t * scale - 4
        ring = xp.sqrt(px * px + pz * pz) - 1.2
        clearance = xp.minimum(xp.sqrt(ring * ring + py * py) - 0.4, py + 1)
        return xp.where((clearance < 0.001) | (t > 20), t, t + clearance)

    t = xp.zeros((h, w), np.float32)
    if xp is not np:
        return (lax.fori_loop(0, 64, step, t),)
    for count in range(64):
        t = step(count, t)
    return (t,)


def extrema(xp: ModuleType, X: Tensor) -> Outputs:
    trough, crest, rows = X.argmin(axis=1), X.argmax(axis=1), xp.arange(len(X))
    rms = xp.sqrt(xp.vecdot(X, X) / X.shape[1])
    return trough.astype(np.int32), crest.astype(np.int32), X[rows, crest] - X[rows, trough], rms


def rotate_stress_numpy(xp: ModuleType, R: Tensor, S: Tensor) -> Outputs:
    return (R @ S @ np.ascontiguousarray(R.swapaxes(1, 2)),)


def rotate_stress_jax(xp: ModuleType, R: Tensor, S: Tensor) -> Outputs:
    """As sums of slices, which XLA fuses"""
    half: Tensor = sum(R[:, :, k, None] * S[:, None, k] for k in range(3))
    return (sum(half[:, :, k, None] * R[:, None, :, k] for k in range(3)),)


def bilateral(xp: ModuleType, image: Tensor, spatial: Tensor, sharpness: float) -> Outputs:
    centre, total, weights = image[2:-2, 2:-2], 0, 0
    h, w = centre.shape
    for dy, dx in np.ndindex(5, 5):
        near = image[dy : dy + h, dx : dx + w]
        weight = spatial[dy, dx] * xp.exp(-sharpness * xp.square(near - centre))
        total, weights = total + weight * near, weights + weight
    return (total / weights,)


def knapsack_numpy(xp: ModuleType, weight: Tensor, worth: Tensor, room: int = 3001) -> Outputs:
    best = np.zeros((weight.size + 1, room), np.int32)
    for above, row, size, gain in zip(best, best[1:], weight.tolist(), worth.tolist(), strict=False):
        row[:size] = above[:size]
        np.maximum(above[size:], above[:-size] + gain, out=row[size:])
    return (best,)


def knapsack_jax(xp: ModuleType, weight: Tensor, worth: Tensor, room: int = 3001) -> Outputs:
    def step(above: Tensor, item: Tensor) -> Tensor:
        taken = lax.dynamic_slice(xp.pad(above + item[1], (room, 0)), (room - item[0],), (room,))
        return xp.maximum(above, taken), above

    return (lax.scan(step, xp.zeros(room, np.int32), (xp.pad(weight, (0, 1)), xp.pad(worth, (0, 1))))[1],)


def gray_scott(xp: ModuleType, U: Tensor, V: Tensor, feed: float, kill: float) -> Outputs:
    def spread(A: Tensor) -> Tensor:
        P = xp.pad(A, 1, mode="wrap")
        return P[:-2, 1:-1] + P[2:, 1:-1] + P[1:-1, :-2] + P[1:-1, 2:] - 4 * A

    reaction = U * V * V
    return U + 0.16 * spread(U) - reaction + feed * (1 - U), V + 0.08 * spread(V) + reaction - (feed + kill) * V


def biquads_numpy(xp: ModuleType, signal: Tensor, sections: Tensor) -> Outputs:
    return (scipy.signal.sosfilt(sections, signal),)


def biquads_jax(xp: ModuleType, signal: Tensor, sections: Tensor) -> Outputs:
    def step(state: Tensor, sample: Tensor) -> Tensor:
        after = []
        for (b0, b1, b2, _, a1, a2), (first, second) in zip(sections, state, strict=True):
            result = b0 * sample + first
            after.append(xp.stack([b1 * sample - a1 * result + second, b2 * sample - a2 * result]))
            sample = result
        return xp.stack(after), sample

    return (lax.scan(step, xp.zeros((4, 2, len(signal))), signal.T)[1].T,)
