"""The `field2` suite in Halide. It cannot state viterbi, where a step reduces over the step before."""

import halide as hl

from peers.pipelines import Expr, Func, Pipeline, c, define, reduce, x, y, z


def haversine(lat1: Func, lon1: Func, lat2: Func, lon2: Func) -> Pipeline:
    """With the fast sine, since the plain one is a scalar call"""
    cos1, cos2 = (define((x,), hl.fast_cos(lat[x])) for lat in (lat1, lat2))
    north, east = hl.fast_sin((lat2[x] - lat1[y]) / 2), hl.fast_sin((lon2[x] - lon1[y]) / 2)
    chord = north * north + cos1[y] * cos2[x] * east * east
    return (define((x, y), 12742 * hl.asin(hl.sqrt(chord))),)


def sigmoid(value: Expr) -> Expr:
    return 1 / (1 + hl.exp(-value))


def lstm_cell(gates: Func, before: Func) -> Pipeline:
    """By way of exp, since Halide's tanh is a scalar call"""
    admit, keep, show = (sigmoid(gates[x, gate, y]) for gate in (0, 1, 3))
    cell = define((x, y), keep * before[x, y] + admit * (2 * sigmoid(2 * gates[x, 2, y]) - 1))
    return define((x, y), show * (2 * sigmoid(2 * cell[x, y]) - 1)), cell


def fir_q15(signal: Func, taps: Func, k: Expr) -> Pipeline:
    r = hl.RDom([(0, k)])
    total = reduce((x,), 16384, lambda old: old + hl.i32(signal[x + r.x]) * hl.i32(taps[r.x]))
    return (define((x,), hl.i16(hl.clamp(total[x] >> 15, -32768, 32767))),)


def block_match(frame: Func, previous: Func) -> Pipeline:
    r, shift = hl.RDom([(0, 16), (0, 16)]), hl.RDom([(0, 9), (0, 9)])
    column, row = 16 * x + r.x, 16 * y + r.y
    difference = hl.absd(frame[column, row], previous[column + c, row + z])
    total = reduce((c, z, x, y), hl.u16(0), lambda old: old + hl.u16(difference))
    best = define((x, y), (1_000_000, 0))
    cost, (least, where) = hl.i32(total[shift.x, shift.y, x, y]), (best[x, y][part] for part in range(2))
    best[x, y] = (hl.min(cost, least), hl.select(cost < least, 9 * shift.y + shift.x, where))
    return (define((x, y), best[x, y][1]),)


def kepler(mean: Func, eccentricity: Func) -> Pipeline:
    """With no early exit: six steps are the fewest that are enough for every orbit"""
    guess, e = define((x,), mean[x]), eccentricity[x]
    for _ in range(6):
        guess = define((x,), guess[x] - (guess[x] - e * hl.sin(guess[x]) - mean[x]) / (1 - e * hl.cos(guess[x])))
    return (guess,)


def first_passage(paths: Func, barrier: Expr, n: Expr) -> Pipeline:
    r = hl.RDom([(0, n)])
    first = reduce((x,), n, lambda old: hl.min(old, hl.select(paths[r.x, x] > barrier, r.x, n)))
    return (define((x,), hl.select(first[x] < n, first[x], -1)),)


def daily_stats(X: Func, hours: Expr) -> Pipeline:
    r = hl.RDom([(0, hours)])
    reading = X[r.x, x]
    state = define((x,), (X[0, x], X[0, x], 0, hl.f32(0), hl.f32(0)))
    least, most, hour, total, squares = (state[x][part] for part in range(5))
    later = hl.select(reading > most, r.x, hour)
    state[x] = (hl.min(least, reading), hl.max(most, reading), later, total + reading, squares + reading * reading)
    mean = total / hours
    return tuple(define((x,), value) for value in (least, most, mean, hl.sqrt(squares / hours - mean * mean), hour))


def depthwise_14(image: Func, weight: Func, bias: Func, h: Expr, w: Expr) -> Pipeline:
    padded = hl.BoundaryConditions.constant_exterior(image, hl.f32(0), [(0, w), (0, h)])
    taps = [padded[x + dx - 1, y + dy - 1, c, z] * weight[dx, dy, c] for dy in range(3) for dx in range(3)]
    return (define((x, y, c, z), hl.clamp(sum(taps, bias[c]), 0, 6)),)


def canny(image: Func, hp: Expr) -> Pipeline:
    """The rows are clamped, or the tiles that Adams2019 chooses read above the image"""
    image = define((x, y), image[x, hl.clamp(y, 0, hp - 1)])
    across = define((x, y), hl.i16(image[x, y]) + 2 * hl.i16(image[x + 1, y]) + hl.i16(image[x + 2, y]))
    blur = define((x, y), (across[x, y] + 2 * across[x, y + 1] + across[x, y + 2] + 8) >> 4)
    gx = define((x, y), sum(k * (blur[x + 2, y + t] - blur[x, y + t]) for t, k in enumerate((1, 2, 1))))
    gy = define((x, y), sum(k * (blur[x + t, y + 2] - blur[x + t, y]) for t, k in enumerate((1, 2, 1))))
    size = define((x, y), hl.abs(gx[x, y]) + hl.abs(gy[x, y]))
    dx, dy, own = gx[x + 1, y + 1], gy[x + 1, y + 1], size[x + 1, y + 1]

    def along(i: int, j: int) -> Func:
        return hl.max(size[x + 1 - i, y + 1 - j], size[x + 1 + i, y + 1 + j])

    rival = hl.select((dx ^ dy) >= 0, along(1, 1), along(-1, 1))  # a zero matters only where `own` is zero
    rival = hl.select(2 * hl.abs(dy) > 5 * hl.abs(dx), along(0, 1), rival)
    rival = hl.select(2 * hl.abs(dx) > 5 * hl.abs(dy), along(1, 0), rival)
    strength = hl.select(own < 200, hl.u8(128), hl.u8(255))
    return (define((x, y), hl.select((own < rival) | (own < 100), hl.u8(0), strength)),)


def boltzmann(F: Func, weight: Func, omega: Expr) -> Pipeline:
    f = define((x, y, c, z), F[x + 2 - c, y + 2 - z, c, z])
    density = define((x, y), sum(f[x, y, b, a] for a in range(3) for b in range(3)))
    ux = define((x, y), sum(f[x, y, 2, a] - f[x, y, 0, a] for a in range(3)) / density[x, y])
    uy = define((x, y), sum(f[x, y, b, 2] - f[x, y, b, 0] for b in range(3)) / density[x, y])
    rest = define((x, y), 1 - 1.5 * (ux[x, y] * ux[x, y] + uy[x, y] * uy[x, y]))
    along = 3 * (ux[x, y] * (c - 1) + uy[x, y] * (z - 1))
    balance = weight[c, z] * density[x, y] * (rest[x, y] + along + 0.5 * along * along)
    return (define((x, y, c, z), f[x, y, c, z] + omega * (balance - f[x, y, c, z])),)


def american_put(spot: Func, strike: Func, years: Func, rate: Expr, sigma: Expr, steps: Expr) -> Pipeline:
    up = define((x,), hl.exp(sigma * hl.sqrt(years[x] / steps)))
    discount = define((x,), hl.exp(-rate * years[x] / steps))
    p = define((x,), (1 / discount[x] - 1 / up[x]) / (up[x] - 1 / up[x]))
    level, r = hl.RDom([(1, 3 * steps)]), hl.RDom([(0, steps), (0, steps)])
    lowest = define((x,), spot[x] * hl.pow(up[x], hl.f64(-steps)))
    price = define((x, y), lowest[x])
    price[x, level.x] = price[x, level.x - 1] * up[x]
    value = define((x, y), hl.max(strike[x] - price[x, 2 * y], 0))
    r.where(r.x < steps - r.y)
    held = discount[x] * (p[x] * value[x, r.x + 1] + (1 - p[x]) * value[x, r.x])
    value[x, r.x] = hl.max(held, strike[x] - price[x, 2 * r.x + r.y + 1])
    return (define((x,), value[x, 0]),)
