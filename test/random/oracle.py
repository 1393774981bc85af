"""What a program must leave in memory, by polyhex's interpreter. See oracle/src/main.rs for the protocol."""

from __future__ import annotations

import json
import subprocess
from dataclasses import asdict

from calls import plan
from program import Program
from toolchain import BIN, CRASHED, REFUSED, Failure


class Oracle:
    def __init__(self) -> None:
        self.process = self.start()

    @staticmethod
    def start() -> subprocess.Popen[bytes]:
        return subprocess.Popen([BIN / "random-oracle"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def expected(self, program: Program, index_bits: int, before: bytes) -> bytes | Failure:
        """The bytes of each call's regions after the call, from those before it."""
        calls = [
            {
                "regions": [r.size for r in call.regions],
                "buffers": list(map(asdict, call.buffers)),
                "scalars": call.scalars,
            }
            for call in plan(program)
        ]
        request = {"text": program.text, "function": program.name, "index_bits": index_bits, "calls": calls}
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request).encode() + b"\n" + before)
        self.process.stdin.flush()
        if not (reply := self.process.stdout.readline()):
            status, self.process = self.process.wait(), self.start()
            return Failure(CRASHED, f"exit {status}")
        if message := json.loads(reply):
            return Failure(REFUSED, message.splitlines()[0])
        return self.process.stdout.read(len(before))
