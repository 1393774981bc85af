"""The `field3` suite in Halide. It cannot state knapsack, where a row reads the one before at another column."""

import halide as hl

from peers.pipelines import Expr, Func, Pipeline, c, define, reduce, x, y, z


def kde(grid: Func, samples: Func, width: Expr, n: Expr) -> Pipeline:
    r = hl.RDom([(0, n)])
    u = (grid[x] - samples[r.x]) * (1 / width)
    total = reduce((x,), hl.f64(0), lambda old: old + hl.exp(-0.5 * u * u))
    return (define((x,), total[x] / (n * width * hl.f64(2.5066282746310002))),)


def box_muller(u: Func, v: Func) -> Pipeline:
    """With the fast sine, since the plain one is a scalar call"""
    radius, angle = define((x,), hl.sqrt(-2 * hl.log(u[x]))), hl.f32(6.2831853) * v[x]
    return define((x,), radius[x] * hl.fast_cos(angle)), define((x,), radius[x] * hl.fast_sin(angle))


def search_int8(queries: Func, stored: Func, n: Expr, d: Expr) -> Pipeline:
    k, r = hl.RDom([(0, d)]), hl.RDom([(0, n)])
    dot = reduce((y, x), 0, lambda old: old + hl.i32(queries[k.x, x]) * hl.i32(stored[k.x, y]))
    best = define((x,), (0, -2_000_000_000))
    best[x] = (hl.select(dot[r.x, x] > best[x][1], r.x, best[x][0]), hl.max(dot[r.x, x], best[x][1]))
    return tuple(define((x,), best[x][part]) for part in range(2))


def conv_int8(image: Func, weight: Func, bias: Func) -> Pipeline:
    r = hl.RDom([(0, image.dim(0).extent()), (0, 3), (0, 3)])
    centred = define((c, x, y), hl.i16(image[c, x, y]) - 121)
    filters = define((c, x, y, z), hl.i16(weight[x, y, z, c]))
    product = hl.i32(centred[r.x, x + r.y, y + r.z]) * hl.i32(filters[c, r.x, r.y, r.z])
    total = reduce((c, x, y), bias[c], lambda old: old + product)
    return (define((c, x, y), hl.u8(hl.clamp(((total[c, x, y] + 2048) >> 12) + 110, 0, 255))),)


def interp(points: Func, knots: Func, values: Func, k: Expr) -> Pipeline:
    """Ten halvings, which is enough for this table"""
    low = define((x,), 0)
    for bit in reversed(range(10)):
        probe = hl.clamp(low[x] + (1 << bit), 0, k - 2)
        low = define((x,), hl.select(knots[probe] <= points[x], probe, low[x]))
    at = hl.clamp(low[x], 0, k - 2)
    share = (points[x] - knots[at]) / (knots[at + 1] - knots[at])
    return (define((x,), values[at] + share * (values[at + 1] - values[at])),)


def ray_march(h: Expr, w: Expr) -> Pipeline:
    """With no early exit: every ray takes all the steps"""
    r = hl.RDom([(0, 64)])
    u, v = (hl.f32(x) - 0.5 * w) / h, (0.5 * h - hl.f32(y)) / h - hl.f32(0.3)
    scale = define((x, y), 1 / hl.sqrt(u * u + v * v + 1))
    depth = define((x, y), hl.f32(0))
    t = depth[x, y]
    px, py, pz = t * scale[x, y] * u, t * scale[x, y] * v + 1.5, t * scale[x, y] - 4
    ring = hl.sqrt(px * px + pz * pz) - hl.f32(1.2)
    clearance = hl.min(hl.sqrt(ring * ring + py * py) - hl.f32(0.4), py + 1)
    depth[x, y] = hl.select((clearance < hl.f32(0.001)) | (t > 20) | (r.x < 0), t, t + clearance)
    return (define((x, y), depth[x, y]),)


def extrema(X: Func, n: Expr) -> Pipeline:
    r = hl.RDom([(0, n)])
    value = X[r.x, x]
    state = define((x,), (0, 0, X[0, x], X[0, x], hl.f32(0)))
    trough, crest, least, most, energy = (state[x][part] for part in range(5))
    places = hl.select(value < least, r.x, trough), hl.select(value > most, r.x, crest)
    state[x] = (*places, hl.min(least, value), hl.max(most, value), energy + value * value)
    return tuple(define((x,), result) for result in (trough, crest, most - least, hl.sqrt(energy / n)))


def rotate_stress(R: Func, S: Func) -> Pipeline:
    half = define((x, y, z), sum(R[k, y, z] * S[x, k, z] for k in range(3)))
    return (define((x, y, z), sum(half[k, y, z] * R[k, x, z] for k in range(3))),)


def bilateral(image: Func, spatial: Func, sharpness: Expr) -> Pipeline:
    r = hl.RDom([(0, 5), (0, 5)])
    near = image[x + r.x, y + r.y]
    gap = near - image[x + 2, y + 2]
    weight = spatial[r.x, r.y] * hl.exp(-sharpness * gap * gap)
    sums = reduce((x, y), (hl.f32(0), hl.f32(0)), lambda old: (old[0] + weight * near, old[1] + weight))
    return (define((x, y), sums[x, y][0] / sums[x, y][1]),)


def gray_scott(U: Func, V: Func, feed: Expr, kill: Expr) -> Pipeline:
    def spread(A: Func) -> Func:
        return A[x, y - 1] + A[x, y + 1] + A[x - 1, y] + A[x + 1, y] - 4 * A[x, y]

    U, V = (hl.BoundaryConditions.repeat_image(A) for A in (U, V))
    u, v = U[x, y], V[x, y]
    next_u = define((x, y), u + hl.f32(0.16) * spread(U) - u * v * v + feed * (1 - u))
    return next_u, define((x, y), v + hl.f32(0.08) * spread(V) + u * v * v - (feed + kill) * v)


def biquads(signal: Func, sections: Func, n: Expr) -> Pipeline:
    """In direct form I, with the channels innermost"""
    r = hl.RDom([(0, n)])
    stage = define((c, x), hl.select(x < 0, hl.f64(0), signal[hl.clamp(x, 0, n - 1), c]))
    for s in range(4):
        before, stage = stage, define((c, x), hl.f64(0))
        forward = sum(sections[t, s] * before[c, r.x - t] for t in range(3))
        stage[c, r.x] = forward - sections[4, s] * stage[c, r.x - 1] - sections[5, s] * stage[c, r.x - 2]
    return (define((x, c), stage[c, x]),)
