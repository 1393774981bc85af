"""The `field2` suite as whole-array code."""

from types import ModuleType

import numpy as np
from jax import lax

from peers.arrays import Outputs, Tensor


def haversine(xp: ModuleType, lat1: Tensor, lon1: Tensor, lat2: Tensor, lon2: Tensor) -> Outputs:
    north, east = xp.sin((lat2 - lat1[:, None]) / 2), xp.sin((lon2 - lon1[:, None]) / 2)
    chord = north * north + xp.cos(lat1)[:, None] * xp.cos(lat2) * east * east
    return (12742 * xp.arcsin(xp.sqrt(chord)),)


def lstm_cell(xp: ModuleType, gates: Tensor, before: Tensor) -> Outputs:
    admit, keep, show = (1 / (1 + xp.exp(-gates[:, gate])) for gate in (0, 1, 3))
    cell = keep * before + admit * xp.tanh(gates[:, 2])
    return show * xp.tanh(cell), cell


def saturated(xp: ModuleType, total: Tensor) -> Tensor:
    return xp.clip((total + 16384) >> 15, -32768, 32767).astype(np.int16)


def fir_q15_numpy(xp: ModuleType, signal: Tensor, taps: Tensor) -> Outputs:
    """Through doubles, which are exact here, and have a fast dot product"""
    return (saturated(xp, np.correlate(signal.astype(np.float64), taps.astype(np.float64)).astype(np.int32)),)


def fir_q15_jax(xp: ModuleType, signal: Tensor, taps: Tensor) -> Outputs:
    n, wide = signal.size - taps.size + 1, signal.astype(np.int32)
    return (saturated(xp, sum(wide[t : t + n] * taps[t].astype(np.int32) for t in range(taps.size))),)


def block_match(xp: ModuleType, frame: Tensor, previous: Tensor) -> Outputs:
    (h, w), frame, previous = frame.shape, frame.astype(np.int16), previous.astype(np.int16)

    def cost(dy: int, dx: int) -> Tensor:
        difference = xp.abs(frame - previous[dy : dy + h, dx : dx + w])
        columns = difference.reshape(h // 16, 16, w).sum(axis=1, dtype=np.int16)
        return columns.reshape(h // 16, w // 16, 16).sum(axis=2, dtype=np.int32)

    return (xp.stack([cost(dy, dx) for dy in range(9) for dx in range(9)]).argmin(axis=0).astype(np.int32),)


def newton_step(xp: ModuleType, guess: Tensor, mean: Tensor, eccentricity: Tensor) -> Tensor:
    return (guess - eccentricity * xp.sin(guess) - mean) / (1 - eccentricity * xp.cos(guess))


def kepler_numpy(xp: ModuleType, mean: Tensor, eccentricity: Tensor) -> Outputs:
    guess, live = mean.copy(), np.arange(mean.size)
    for _ in range(50):
        change = newton_step(xp, guess[live], mean[live], eccentricity[live])
        guess[live] -= change
        live = live[np.abs(change) > 1e-12]
        if not live.size:
            break
    return (guess,)


def kepler_jax(xp: ModuleType, mean: Tensor, eccentricity: Tensor) -> Outputs:
    def step(state: Tensor) -> Tensor:
        guess, _, count = state
        change = newton_step(xp, guess, mean, eccentricity)
        return guess - change, xp.abs(change).max(), count + 1

    return (lax.while_loop(lambda state: (state[1] > 1e-12) & (state[2] < 50), step, (mean, 1.0, 0))[0],)


def first_passage_numpy(xp: ModuleType, paths: Tensor, barrier: float) -> Outputs:
    above = paths > barrier
    first = above.argmax(axis=1)
    return (np.where(above[np.arange(len(first)), first], first, -1).astype(np.int32),)


def first_passage_jax(xp: ModuleType, paths: Tensor, barrier: float) -> Outputs:
    n = paths.shape[1]
    first = xp.where(paths > barrier, xp.arange(n, dtype=np.int32), n).min(axis=1)
    return (xp.where(first < n, first, -1),)


def daily_stats(xp: ModuleType, X: Tensor) -> Outputs:
    if xp is np:  # it reduces short rows slowly
        X = np.ascontiguousarray(X.T).T
    mean = X.mean(axis=1)
    deviation = xp.sqrt((X * X).mean(axis=1) - mean * mean)
    return X.min(axis=1), X.max(axis=1), mean, deviation, X.argmax(axis=1).astype(np.int32)


def depthwise_14(xp: ModuleType, image: Tensor, weight: Tensor, bias: Tensor) -> Outputs:
    h, w = image.shape[2:]
    padded, total = xp.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)]), bias[:, None, None]
    for dy, dx in np.ndindex(3, 3):
        total = total + padded[:, :, dy : dy + h, dx : dx + w] * weight[:, dy, dx, None, None]
    return (xp.clip(total, 0, 6),)


def canny(xp: ModuleType, image: Tensor) -> Outputs:
    wide = image.astype(np.int16)
    across = wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:]
    blur = (across[:-2] + 2 * across[1:-1] + across[2:] + 8) >> 4
    columns, rows = blur[:-2] + 2 * blur[1:-1] + blur[2:], blur[:, :-2] + 2 * blur[:, 1:-1] + blur[:, 2:]
    gx, gy = columns[:, 2:] - columns[:, :-2], rows[2:] - rows[:-2]
    size = xp.abs(gx) + xp.abs(gy)
    dx, dy, own = gx[1:-1, 1:-1], gy[1:-1, 1:-1], size[1:-1, 1:-1]
    falling, rising = xp.maximum(size[:-2, :-2], size[2:, 2:]), xp.maximum(size[:-2, 2:], size[2:, :-2])
    rival = xp.where((dx ^ dy) >= 0, falling, rising)  # a zero matters only where `own` is zero
    rival = xp.where(2 * xp.abs(dy) > 5 * xp.abs(dx), xp.maximum(size[:-2, 1:-1], size[2:, 1:-1]), rival)
    rival = xp.where(2 * xp.abs(dx) > 5 * xp.abs(dy), xp.maximum(size[1:-1, :-2], size[1:-1, 2:]), rival)
    return (((own >= rival) & (own >= 100)) * (np.uint8(128) + np.uint8(127) * (own >= 200)),)


def viterbi_numpy(xp: ModuleType, emission: Tensor, transition: Tensor) -> Outputs:
    score, back = emission.copy(), np.zeros(emission.shape, np.int32)
    into, states = transition.T.copy(), np.arange(len(transition))
    for t in range(1, len(score)):
        candidates = into + score[t - 1]
        back[t] = origin = candidates.argmax(axis=1)
        score[t] += candidates[states, origin]
    return score, back


def viterbi_jax(xp: ModuleType, emission: Tensor, transition: Tensor) -> Outputs:
    def step(before: Tensor, emitted: Tensor) -> Tensor:
        candidates = before[:, None] + transition
        score = candidates.max(axis=0) + emitted
        return score, (score, candidates.argmax(axis=0).astype(np.int32))

    score, back = lax.scan(step, emission[0], emission[1:])[1]
    return xp.concatenate([emission[:1], score]), xp.pad(back, [(1, 0), (0, 0)])


def boltzmann(xp: ModuleType, F: Tensor, weight: Tensor, omega: float) -> Outputs:
    h, w = F.shape[2] - 2, F.shape[3] - 2
    f = {(a, b): F[a, b, 2 - a : 2 - a + h, 2 - b : 2 - b + w] for a, b in np.ndindex(3, 3)}
    density = sum(f.values())
    ux = sum(f[a, 2] - f[a, 0] for a in range(3)) / density
    uy = sum(f[2, b] - f[0, b] for b in range(3)) / density
    rest = 1 - 1.5 * (ux * ux + uy * uy)

    def collided(a: int, b: int) -> Tensor:
        along = 3 * (b - 1) * ux + 3 * (a - 1) * uy
        return f[a, b] + omega * (weight[a, b] * density * (rest + along + 0.5 * along * along) - f[a, b])

    return (xp.stack([collided(a, b) for a, b in f]).reshape(3, 3, h, w),)


def american_put(
    xp: ModuleType, spot: Tensor, strike: Tensor, years: Tensor, rate: float, sigma: float, steps: int = 250
) -> Outputs:
    up, discount = xp.exp(sigma * xp.sqrt(years / steps)), xp.exp(-rate * years / steps)
    p = (1 / discount - 1 / up) / (up - 1 / up)
    rise, fall = discount * p, discount * (1 - p)
    price = spot * up ** (2 * xp.arange(steps + 1)[:, None] - steps)
    value = xp.maximum(strike - price, 0)
    if xp is np:
        for _ in range(steps):
            price = price[:-1] * up
            value = np.maximum(rise * value[1:] + fall * value[:-1], strike - price)
        return (value[0],)

    def step(_: Tensor, state: Tensor) -> Tensor:  # shapes may not change in a loop, so dead nodes stay
        price, value = state[0] * up, state[1]
        return price, xp.maximum(rise * xp.roll(value, -1, axis=0) + fall * value, strike - price)

    return (lax.fori_loop(0, steps, step, (price, value))[1][0],)
