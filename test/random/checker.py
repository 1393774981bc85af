"""Decides how a program fails: compiles and runs it, and compares that with the oracle."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from calls import NO_FUNCTION, difference, plan, requests
from oracle import Oracle
from program import Program
from reduce import reduce
from toolchain import CRASHED, TIMED_OUT, WRONG, Failure, Toolchain, is_hexagon

SLACK = 2048  # bytes around each buffer in the second try of a program that faulted
ORACLE = "the oracle failed"


@dataclass(frozen=True)
class Finding:
    program: Program
    target: str
    failure: Failure


@dataclass(frozen=True)
class Checker:
    tools: Toolchain
    oracle: Oracle
    flags: str
    passes: str

    def check(self, programs: Sequence[Program], targets: Sequence[str]) -> Iterator[Finding]:
        expected: dict[int, list[bytes | Failure]] = {}
        for target in targets:
            bits = 32 if is_hexagon(target) else 64
            if bits not in expected:
                expected[bits] = [self.expected(program, bits) for program in programs]
            build = partial(self.tools.polyhex, target=target, flags=self.flags.split(), passes=self.passes)
            for program, wanted, actual in zip(programs, expected[bits], self.outputs(programs, build), strict=True):
                if isinstance(wanted, Failure):
                    yield Finding(program, target, Failure(wanted.kind, f"{ORACLE}: {wanted.detail}"))
                elif isinstance(actual, Failure):
                    yield Finding(program, target, actual)
                elif found := difference(program, wanted, actual):
                    yield Finding(program, target, Failure(WRONG, found))

    def expected(self, program: Program, index_bits: int) -> bytes | Failure:
        before = self.tools.call(*self.tools.bare_harness, stdin=requests(program, NO_FUNCTION))
        return self.oracle.expected(program, index_bits, before)

    def outputs(
        self, programs: Sequence[Program], build: Callable[[Sequence[Program]], list[str]]
    ) -> list[bytes | Failure]:
        """What each program leaves in memory. If their module fails to build, it is built in parts."""
        try:
            command = build(programs)
        except Failure as failure:
            if len(programs) == 1:
                return [failure]
            size = 1 if failure.kind == TIMED_OUT else (len(programs) + 1) // 2  # halving would wait many times
            parts = [programs[start : start + size] for start in range(0, len(programs), size)]
            apart = [output for part in parts for output in self.outputs(part, build)]
            if failure.kind != TIMED_OUT and all(isinstance(output, bytes) for output in apart):
                apart[0] = Failure(failure.kind, f"only with the next {len(programs) - 1}: {failure.detail}")
            return apart
        return [self.output(command, program, number) for number, program in enumerate(programs)]

    def output(self, command: list[str], program: Program, number: int, slack: int = 0) -> bytes | Failure:
        try:
            output = self.tools.call(*command, stdin=requests(program, number, slack), label="run")
        except Failure as failure:
            if (
                failure.kind == CRASHED
                and not slack
                and isinstance(self.output(command, program, number, SLACK), bytes)
            ):
                return Failure(CRASHED, f"{failure.detail}, from an access just outside a buffer")
            return failure
        size = sum(region.size for call in plan(program) for region in call.regions)
        return output if len(output) == size else Failure(CRASHED, "incomplete output")

    def save(self, finding: Finding, folder: Path, tries: int) -> Path:
        """Writes the program, reduced, as a lit test that fails until the fault is repaired."""
        latest = finding.failure

        def still_fails(text: str) -> bool:
            nonlocal latest
            found = next(self.check([Program.parse(text)], [finding.target]), None)
            if not found or found.failure.kind != latest.kind or ORACLE in found.failure.detail:
                return False
            latest = found.failure
            return True

        text = reduce(finding.program.text, still_fails, 0 if latest.kind == TIMED_OUT else tries)
        given = {"target": finding.target, "flags": self.flags, "passes": self.passes}
        options = shlex.join(f"--{name}={value}" for name, value in given.items() if value)
        command = f"python3 %root/test/random/run.py {options} --files %s"
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{finding.program.name}.{finding.target}.mlir"
        path.write_text(f"// RUN: {command}\n// {latest.kind}: {latest.detail}\n{text}")
        return path
