"""Four other architectures, written without regard to what polyhex does well. Their weights are random."""

import math
from collections.abc import Callable

import numpy as np

from graph import Graph, Model


def linear(g: Graph, x: str, rows: int, columns: int) -> str:
    return g("Add", g("MatMul", x, g.random(rows, columns, scale=rows**-0.5)), g.random(columns, scale=0.1))


def norm(g: Graph, x: str, width: int) -> str:
    return g("LayerNormalization", x, 1 + g.random(width, scale=0.1), g.random(width, scale=0.1), epsilon=1e-5)


def gelu(g: Graph, x: str) -> str:
    """As PyTorch exports it."""
    return g("Mul", g("Mul", x, g("Add", g("Erf", g("Div", x, math.sqrt(2))), 1.0)), 0.5)


def tanh_gelu(g: Graph, x: str) -> str:
    inner = g("Mul", g("Add", x, g("Mul", g("Pow", x, 3.0), 0.044715)), math.sqrt(2 / math.pi))
    return g("Mul", g("Mul", x, 0.5), g("Add", g("Tanh", inner), 1.0))


def attention(g: Graph, parts: list[str], tokens: int, width: int, causal: bool = False) -> str:
    """On queries, keys and values, with heads of 64."""
    orders = [[0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]]
    heads = [g("Reshape", part, [1, tokens, width // 64, 64]) for part in parts]
    queries, keys, values = (g("Transpose", x, perm=order) for x, order in zip(heads, orders, strict=True))
    scores = g("Mul", g("MatMul", queries, keys), 0.125)
    if causal:
        scores = g("Where", np.tri(tokens, dtype=bool)[None, None], scores, float(np.finfo(np.float32).min))
    mixed = g("Transpose", g("MatMul", g("Softmax", scores, axis=-1), values), perm=[0, 2, 1, 3])
    return linear(g, g("Reshape", mixed, [1, tokens, width]), width, width)


def joint_projections(g: Graph, x: str, width: int) -> list[str]:
    joint = linear(g, x, width, 3 * width)
    return [g("Slice", joint, [part * width], [(part + 1) * width], [2]) for part in range(3)]


def feed_forward(g: Graph, x: str, width: int, activation: Callable[[Graph, str], str]) -> str:
    hidden = activation(g, linear(g, norm(g, x, width), width, 4 * width))
    return g("Add", x, linear(g, hidden, 4 * width, width))


def vit_tiny() -> Model:
    """ViT-Ti/16 on one 224x224 image: 12 layers on 197 tokens of 192."""
    g, width, tokens = Graph(), 192, 197
    image, weights = g.input(g.random(1, 3, 224, 224)), g.random(width, 3, 16, 16, scale=768**-0.5)
    patches = g("Conv", image, weights, g.random(width, scale=0.1), strides=[16, 16])
    patches = g("Transpose", g("Reshape", patches, [1, width, tokens - 1]), perm=[0, 2, 1])
    x = g("Add", g("Concat", g.random(1, 1, width), patches, axis=1), g.random(1, tokens, width, scale=0.1))
    for _ in range(12):
        x = g("Add", x, attention(g, joint_projections(g, norm(g, x, width), width), tokens, width))
        x = feed_forward(g, x, width, gelu)
    first = g("Gather", norm(g, x, width), np.array(0, np.int64), axis=1)
    return g.finish(g("Gemm", first, g.random(1000, width, scale=width**-0.5), g.random(1000, scale=0.1), transB=1))


def gpt2_prefill() -> Model:
    """A prompt of 100 tokens through 3 layers of GPT-2, with a causal mask of booleans and a vocabulary of 2,000."""
    g, width, tokens, vocabulary = Graph(), 768, 100, 2000
    words, table = g.input(g.rng.integers(0, vocabulary, (1, tokens))), g.value(g.random(vocabulary, width, scale=0.1))
    x = g("Add", g("Gather", table, words), g.random(1, tokens, width, scale=0.1))
    for _ in range(3):
        x = g("Add", x, attention(g, joint_projections(g, norm(g, x, width), width), tokens, width, causal=True))
        x = feed_forward(g, x, width, tanh_gelu)
    last = g("Slice", norm(g, x, width), [tokens - 1], [tokens], [1])
    return g.finish(g("MatMul", last, g("Transpose", table, perm=[1, 0])))


def whisper_encoder() -> Model:
    """The encoder of Whisper-tiny on five seconds of sound: two 1-D convolutions, then 4 layers on 250 frames."""
    g, width, frames = Graph(), 384, 250
    x = g.input(g.random(1, 80, 2 * frames))
    for channels, stride in [(80, 1), (width, 2)]:
        weights = g.random(width, channels, 3, scale=(3 * channels) ** -0.5)
        x = gelu(g, g("Conv", x, weights, g.random(width, scale=0.1), strides=[stride], pads=[1, 1]))
    x = g("Add", g("Transpose", x, perm=[0, 2, 1]), g.random(frames, width, scale=0.1))
    for _ in range(4):
        h = norm(g, x, width)
        keys = g("MatMul", h, g.random(width, width, scale=width**-0.5))
        x = g("Add", x, attention(g, [linear(g, h, width, width), keys, linear(g, h, width, width)], frames, width))
        x = feed_forward(g, x, width, gelu)
    return g.finish(norm(g, x, width))


def efficientnet_b0() -> Model:
    """EfficientNet-B0 on one 224x224 image, NCHW: depthwise 3x3 and 5x5, SiLU, and squeeze-and-excitation."""
    g, channels = Graph(), 32

    def silu(x: str) -> str:
        return g("Mul", x, g("Sigmoid", x))

    x = silu(g.conv(g.input(g.random(1, 3, 224, 224)), 3, channels, 3, 2))
    # The growth, filters, size, first stride and blocks of each stage.
    stages = [(1, 16, 3, 1, 1), (6, 24, 3, 2, 2), (6, 40, 5, 2, 2), (6, 80, 3, 2, 3), (6, 112, 5, 1, 3)]
    for growth, filters, size, stride, blocks in [*stages, (6, 192, 5, 2, 4), (6, 320, 3, 1, 1)]:
        for block in range(blocks):
            wide, narrow = growth * channels, channels // 4
            y = silu(g.conv(x, channels, wide, 1)) if growth > 1 else x
            y = silu(g.conv(y, wide, wide, size, 1 if block else stride, groups=wide))
            squeezed = silu(g.conv(g("GlobalAveragePool", y), wide, narrow, 1))
            y = g.conv(g("Mul", y, g("Sigmoid", g.conv(squeezed, narrow, wide, 1))), wide, filters, 1, gain=4)
            x, channels = g("Add", x, y) if block else y, filters
    x = g("Flatten", g("GlobalAveragePool", silu(g.conv(x, channels, 1280, 1))))
    return g.finish(g("Gemm", x, g.random(1000, 1280, scale=1280**-0.5), g.random(1000, scale=0.1), transB=1))


MODELS: list[Callable[[], Model]] = [vit_tiny, gpt2_prefill, whisper_encoder, efficientnet_b0]
