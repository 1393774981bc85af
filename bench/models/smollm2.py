#!/usr/bin/env python3
"""Compiles SmolLM2-135M-Instruct with its weights inside, and compares greedy decoding with onnxruntime's."""

import argparse
import ctypes
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", ORT_DISABLE_TELEMETRY="1")  # read when the libraries load

import numpy as np
import onnxruntime
import safetensors
from huggingface_hub import hf_hub_download

from graph import Array, Graph, Model
from importer import imported
from measure import Options, Result, build
from run import POLYHEX
from worker import aligned

REPOSITORY, REVISION = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
LAYERS, WIDTH, CACHE_HEADS, GROUP, HEAD, VOCABULARY = 30, 576, 3, 3, 64, 49152
CACHE = 127  # the tokens before the present one
PROMPT = [
    "<|im_start|>",
    "user",
    "Ċ",
    "Tell",
    "Ġme",
    "Ġabout",
    "Ġthe",
    "Ġmoon",
    ".",
    "<|im_end|>",
    "Ċ",
    "<|im_start|>",
    "ass",
    "istant",
    "Ċ",
]

# From the token, its position, the mask and the caches, to the logits and a new row for each cache.
Step = Callable[[list[Array]], list[Array]]


def download(file: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, file, revision=REVISION))


def load_weights() -> dict[str, Array]:
    """The bf16 weights as f32."""
    return {
        name: (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16)
        .view(np.float32)
        .reshape(tensor["shape"])
        for name, tensor in safetensors.deserialize(download("model.safetensors").read_bytes())
    }


def decoder() -> Model:
    """One `Step`."""
    g, weights = Graph(), load_weights()
    token, position = g.input(np.zeros(1, np.int64)), g.input(np.zeros(1, np.int64))
    mask = g.input(np.zeros(CACHE + 1, np.float32))
    angles = np.tile(np.outer(np.arange(CACHE + 1), 1e5 ** (-np.arange(HEAD // 2) / (HEAD // 2))), 2)
    cos, sin = (g("Gather", wave(angles).astype(np.float32), position) for wave in (np.cos, np.sin))

    def linear(x: str, name: str) -> str:
        return g("MatMul", x, np.ascontiguousarray(weights.pop(f"{name}_proj.weight").T))

    def heads(x: str, name: str, per_group: int) -> str:
        return g("Reshape", linear(x, name), [1, CACHE_HEADS, per_group, HEAD])

    def norm(x: str, name: str) -> str:
        root = g("Sqrt", g("Add", g("ReduceMean", g("Mul", x, x), [-1]), 1e-5))
        return g("Mul", g("Div", x, root), weights.pop(f"{name}.weight"))

    def rotate(x: str) -> str:
        low, high = g("Slice", x, [0], [HEAD // 2], [3]), g("Slice", x, [HEAD // 2], [HEAD], [3])
        return g("Add", g("Mul", x, cos), g("Mul", g("Concat", g("Neg", high), low, axis=3), sin))

    def after_cache(row: str) -> str:
        return g("Concat", g.input(np.zeros((1, CACHE_HEADS, CACHE, HEAD), np.float32)), row, axis=2)

    embedding = g.value(weights.pop("model.embed_tokens.weight"))
    x, rows = g("Gather", embedding, token), []
    for layer in (f"model.layers.{number}" for number in range(LAYERS)):
        h = norm(x, f"{layer}.input_layernorm")
        key, value = rotate(heads(h, f"{layer}.self_attn.k", 1)), heads(h, f"{layer}.self_attn.v", 1)
        keys, values = after_cache(key), after_cache(value)
        query = rotate(heads(h, f"{layer}.self_attn.q", GROUP))
        scores = g("Mul", g("MatMul", query, g("Transpose", keys, perm=[0, 1, 3, 2])), HEAD**-0.5)
        mixed = g("MatMul", g("Softmax", g("Add", scores, mask), axis=-1), values)
        x = g("Add", x, linear(g("Reshape", mixed, [1, WIDTH]), f"{layer}.self_attn.o"))
        h = norm(x, f"{layer}.post_attention_layernorm")
        gate = linear(h, f"{layer}.mlp.gate")
        h = g("Mul", g("Mul", gate, g("Sigmoid", gate)), linear(h, f"{layer}.mlp.up"))
        x = g("Add", x, linear(h, f"{layer}.mlp.down"))
        rows += [key, value]
    return g.finish(g("Gemm", norm(x, "model.norm"), embedding, transB=1), *rows)


def with_polyhex(library: Path) -> Step:
    entry = ctypes.CDLL(str(library)).model_into
    shapes = [(1, VOCABULARY)] + [(1, CACHE_HEADS, 1, HEAD)] * (2 * LAYERS)
    outputs = [aligned(np.empty(shape, np.float32)) for shape in shapes]

    def step(inputs: list[Array]) -> list[Array]:
        entry(*(ctypes.c_void_p(x.ctypes.data) for x in inputs + outputs))
        return outputs

    return step


def with_onnxruntime(graph: Path) -> Step:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [value.name for value in session.get_inputs()]
    return lambda inputs: list(session.run(None, dict(zip(names, inputs, strict=True))))


def decode(step: Step, prompt: list[int], count: int) -> tuple[list[int], float]:
    """The `count` likeliest tokens after `prompt`, and the least CPU time of a step."""
    caches = [aligned(np.zeros((1, CACHE_HEADS, CACHE, HEAD), np.float32)) for _ in range(2 * LAYERS)]
    mask = np.where(np.arange(CACHE + 1) < CACHE, -np.inf, 0).astype(np.float32)
    tokens, times = list(prompt), []
    for position in range(len(prompt) + count - 1):
        start = time.process_time()
        logits, *rows = step([np.array([tokens[position]]), np.array([position]), mask, *caches])
        times.append(time.process_time() - start)
        for cache, row in zip(caches, rows, strict=True):
            cache[:, :, position] = row[:, :, 0]
        mask[position] = 0
        if position + 1 == len(tokens):
            tokens.append(int(logits.argmax()))
    return tokens[len(prompt) :], min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=48, help="how many to decode")
    parser.add_argument("--strict", action="store_true", help="compile without --fast-math")
    args = parser.parse_args()
    if not 0 < args.tokens <= CACHE - len(PROMPT):
        parser.error(f"the cache has room for 1 to {CACHE - len(PROMPT)} tokens")
    if not (polyhex := shutil.which(POLYHEX)):
        parser.error(f"no {POLYHEX}: run ./x build, or set POLYHEX")

    entry, result = imported("smollm2", decoder()), Result()
    vocabulary: dict[str, int] = json.loads(download("tokenizer.json").read_text())["model"]["vocab"]
    prompt = [vocabulary[word] for word in PROMPT]
    with tempfile.TemporaryDirectory() as work:
        build(Options(polyhex, fast=not args.strict, threads=1, rounds=1), entry / "m.mlir", Path(work), result)
        print(f"compiled in {result.compile_seconds:.1f} s and {result.compile_mb:.0f} MB", flush=True)
        ours = decode(with_polyhex(Path(work) / "m.so"), prompt, args.tokens)
    theirs = decode(with_onnxruntime(entry / "m.onnx"), prompt, args.tokens)

    words = {number: word.replace("Ġ", " ").replace("Ċ", "\n") for word, number in vocabulary.items()}
    for name, (tokens, seconds) in (("polyhex", ours), ("onnxruntime", theirs)):
        print(f"{name}: {1e3 * seconds:.1f} ms a token: {''.join(words[token] for token in tokens)!r}")
    print(f"the {args.tokens} tokens {'are the same' if ours[0] == theirs[0] else 'DIFFER'}")
    return int(ours[0] != theirs[0])


if __name__ == "__main__":
    sys.exit(main())
