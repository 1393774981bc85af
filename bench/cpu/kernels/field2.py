"""Twelve more kernels of the field, written without regard to what polyhex does well."""

from math import asin, cos, exp, pow, sin, sqrt, tanh

import numpy as np
from numpy import int32, uint8

from kernel import Array, kernel, temporary


@kernel("haversine", "f32", "m n, m, m, n, n", dynamic=True)
def haversine(distance: Array, lat1: Array, lon1: Array, lat2: Array, lon2: Array, m: int = 300, n: int = 500) -> None:
    """Kilometres on the globe between all pairs of two sets of places"""
    for i in range(m):
        for j in range(n):
            north = sin((lat2[j] - lat1[i]) / 2)
            east = sin((lon2[j] - lon1[i]) / 2)
            chord = north * north + cos(lat1[i]) * cos(lat2[j]) * east * east
            distance[i, j] = 12742 * asin(sqrt(chord))


def activations(_hidden: Array, _cell: Array, gates: Array, _before: Array) -> None:
    gates *= 4


@kernel("lstm-cell", "f32", "b n, b n, b 4 n, b n", condition=activations)
def lstm_cell(hidden: Array, cell: Array, gates: Array, before: Array, b: int = 128, n: int = 512) -> None:
    """What follows the products in a step of an LSTM"""
    for i in range(b):
        for j in range(n):
            admit = 1 / (1 + exp(-gates[i, 0, j]))
            keep = 1 / (1 + exp(-gates[i, 1, j]))
            show = 1 / (1 + exp(-gates[i, 3, j]))
            cell[i, j] = keep * before[i, j] + admit * tanh(gates[i, 2, j])
            hidden[i, j] = show * tanh(cell[i, j])


def low_pass(_out: Array, _signal: Array, taps: Array) -> None:
    taps[...] = 8192 * np.sinc((np.arange(taps.size) - taps.size // 2) / 4) * np.hamming(taps.size)


@kernel("fir-q15", "i32", "i16: n, i16: padded, i16: k", dynamic=True, condition=low_pass)
def fir_q15(out: Array, signal: Array, taps: Array, n: int = 48_000, k: int = 63, padded: int = 48_062) -> None:
    """A filter on 16-bit audio, rounded and saturated"""
    for i in range(n):
        total = int32(16384)
        for t in range(k):
            total += int32(signal[i + t]) * int32(taps[t])
        out[i] = min(max(total >> 15, -32768), 32767)


@kernel("block-match", "i32", "rows columns, u8: h w, u8: hp wp")
def block_match(
    motion: Array, frame: Array, previous: Array,
    rows: int = 12, columns: int = 20, h: int = 192, w: int = 320, hp: int = 200, wp: int = 328,
) -> None:  # fmt: skip
    """For each 16x16 block, which of 9x9 shifts has the least sum of absolute differences"""
    for by in range(rows):
        for bx in range(columns):
            least = int32(1_000_000)
            best = int32(0)
            for dy in range(9):
                for dx in range(9):
                    total = int32(0)
                    for y in range(16):
                        for x in range(16):
                            pixel = int32(frame[16 * by + y, 16 * bx + x])
                            total += abs(pixel - int32(previous[16 * by + y + dy, 16 * bx + x + dx]))
                    if total < least:
                        least = total
                        best = int32(9 * dy + dx)
            motion[by, bx] = best


def orbits(_anomaly: Array, mean: Array, eccentricity: Array) -> None:
    mean[...], eccentricity[...] = np.pi * (1 + mean), 0.4 * (1 + eccentricity)


@kernel("kepler", "f64", "n, n, n", dynamic=True, condition=orbits)
def kepler(anomaly: Array, mean: Array, eccentricity: Array, n: int = 20_000) -> None:
    """Solve E - e sin E = M by Newton's method"""
    for i in range(n):
        guess = mean[i]
        change = 1.0
        count = int32(0)
        while abs(change) > 1e-12 and count < 50:
            change = (guess - eccentricity[i] * sin(guess) - mean[i]) / (1 - eccentricity[i] * cos(guess))
            guess -= change
            count += 1
        anomaly[i] = guess


def walks(_first: Array, paths: Array) -> None:
    paths[...] = paths.cumsum(axis=1)


@kernel("first-passage", "f32", "i32: m, m n", dynamic=True, condition=walks)
def first_passage(first: Array, paths: Array, barrier: float = 8.0, m: int = 600, n: int = 1000) -> None:
    """When each random walk first passes a barrier, or -1"""
    for i in range(m):
        first[i] = -1
        for t in range(n):
            if paths[i, t] > barrier:
                first[i] = t
                break


@kernel("daily-stats", "f32", "n, n, n, n, i32: n, n hours")
def daily_stats(
    low: Array, high: Array, mean: Array, deviation: Array, peak: Array, X: Array, n: int = 15_000, hours: int = 24
) -> None:
    """The range, the moments and the hour of the peak, for each day of hourly readings"""
    for i in range(n):
        least = X[i, 0]
        most = X[i, 0]
        hour = int32(0)
        total = 0.0
        squares = 0.0
        for j in range(hours):
            reading = X[i, j]
            least = min(least, reading)
            if reading > most:
                most = reading
                hour = int32(j)
            total += reading
            squares += reading * reading
        low[i] = least
        high[i] = most
        peak[i] = hour
        mean[i] = total / hours
        deviation[i] = sqrt(squares / hours - mean[i] * mean[i])


@kernel("depthwise-14", "f32", "b c h w, b c h w, c 3 3, c")
def depthwise_14(
    out: Array, image: Array, weight: Array, bias: Array, b: int = 2, c: int = 384, h: int = 14, w: int = 14
) -> None:
    """A depthwise layer of MobileNetV2, channels first, with zero padding and ReLU6"""
    for n in range(b):
        for k in range(c):
            for y in range(h):
                for x in range(w):
                    total = bias[k]
                    for dy in range(3):
                        for dx in range(3):
                            if 0 <= y + dy - 1 < h and 0 <= x + dx - 1 < w:
                                total += image[n, k, y + dy - 1, x + dx - 1] * weight[k, dy, dx]
                    out[n, k, y, x] = min(max(total, 0), 6)


@kernel("canny", "i32", "u8: h w, u8: hp wp", dynamic=True)
def canny(edges: Array, image: Array, h: int = 480, w: int = 640, hp: int = 486, wp: int = 646) -> None:
    """Canny's detector up to the hysteresis: blur, gradient, suppression of non-maxima, two thresholds"""
    across = temporary(h + 6, w + 4)
    blur = temporary(h + 4, w + 4)
    gx = temporary(h + 2, w + 2)
    gy = temporary(h + 2, w + 2)
    size = temporary(h + 2, w + 2)
    for y in range(h + 6):
        for x in range(w + 4):
            across[y, x] = int32(image[y, x]) + 2 * int32(image[y, x + 1]) + int32(image[y, x + 2])
    for y in range(h + 4):
        for x in range(w + 4):
            blur[y, x] = (across[y, x] + 2 * across[y + 1, x] + across[y + 2, x] + 8) >> 4
    for y in range(h + 2):
        for x in range(w + 2):
            right = blur[y, x + 2] + 2 * blur[y + 1, x + 2] + blur[y + 2, x + 2]
            below = blur[y + 2, x] + 2 * blur[y + 2, x + 1] + blur[y + 2, x + 2]
            gx[y, x] = right - (blur[y, x] + 2 * blur[y + 1, x] + blur[y + 2, x])
            gy[y, x] = below - (blur[y, x] + 2 * blur[y, x + 1] + blur[y, x + 2])
            size[y, x] = abs(gx[y, x]) + abs(gy[y, x])
    for y in range(h):
        for x in range(w):
            dx = gx[y + 1, x + 1]
            dy = gy[y + 1, x + 1]
            if 2 * abs(dx) > 5 * abs(dy):
                rival = max(size[y + 1, x], size[y + 1, x + 2])
            elif 2 * abs(dy) > 5 * abs(dx):
                rival = max(size[y, x + 1], size[y + 2, x + 1])
            elif dx * dy > 0:
                rival = max(size[y, x], size[y + 2, x + 2])
            else:
                rival = max(size[y, x + 2], size[y + 2, x])
            own = size[y + 1, x + 1]
            edges[y, x] = uint8(0 if own < rival or own < 100 else 128 if own < 200 else 255)


@kernel("viterbi", "f32", "n s, i32: n s, n s, s s", dynamic=True, slack=0.001)
def viterbi(score: Array, back: Array, emission: Array, transition: Array, n: int = 500, s: int = 45) -> None:
    """The forward pass of decoding a hidden Markov model, on logarithms"""
    for j in range(s):
        score[0, j] = emission[0, j]
        back[0, j] = 0
    for t in range(1, n):
        for j in range(s):
            best = -1e30
            origin = int32(0)
            for i in range(s):
                candidate = score[t - 1, i] + transition[i, j]
                if candidate > best:
                    best = candidate
                    origin = int32(i)
            score[t, j] = best + emission[t, j]
            back[t, j] = origin


def near_rest(_out: Array, F: Array, weight: Array) -> None:
    weight[...] = np.outer([1, 4, 1], [1, 4, 1]) / 36
    F[...] = weight[:, :, None, None] * (1 + 0.1 * F)


@kernel("boltzmann", "f32", "3 3 h w, 3 3 hp wp, 3 3", condition=near_rest)
def boltzmann(
    out: Array, F: Array, weight: Array, omega: float = 1.7, h: int = 160, w: int = 300, hp: int = 162, wp: int = 302
) -> None:
    """A step of the D2Q9 lattice Boltzmann method: stream, then collide"""
    for y in range(h):
        for x in range(w):
            density = 0.0
            ux = 0.0
            uy = 0.0
            for a in range(3):
                for b in range(3):
                    f = F[a, b, y + 2 - a, x + 2 - b]
                    density += f
                    ux += f * (b - 1)
                    uy += f * (a - 1)
            ux /= density
            uy /= density
            for a in range(3):
                for b in range(3):
                    along = 3 * (ux * (b - 1) + uy * (a - 1))
                    balance = weight[a, b] * density * (1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy))
                    f = F[a, b, y + 2 - a, x + 2 - b]
                    out[a, b, y, x] = f + omega * (balance - f)


def contracts(_worth: Array, spot: Array, strike: Array, years: Array) -> None:
    spot[...], strike[...], years[...] = 100 + 20 * spot, 100 + 20 * strike, 1.25 + years


@kernel("american-put", "f64", "n, n, n, n", condition=contracts)
def american_put(
    worth: Array, spot: Array, strike: Array, years: Array,
    rate: float = 0.05, sigma: float = 0.3, n: int = 64, steps: int = 250,
) -> None:  # fmt: skip
    """Options that may be exercised early, on a binomial tree"""
    price = temporary(steps + 1)
    value = temporary(steps + 1)
    for i in range(n):
        up = exp(sigma * sqrt(years[i] / steps))
        discount = exp(-rate * years[i] / steps)
        p = (1 / discount - 1 / up) / (up - 1 / up)
        for j in range(steps + 1):
            price[j] = spot[i] * pow(up, 2 * j - steps)
            value[j] = max(strike[i] - price[j], 0)
        for t in range(steps):
            for j in range(steps - t):
                price[j] *= up
                value[j] = max(discount * (p * value[j + 1] + (1 - p) * value[j]), strike[i] - price[j])
        worth[i] = value[0]
