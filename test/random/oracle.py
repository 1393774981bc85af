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
        requests, replies = self.process.stdin, self.process.stdout
        assert requests and replies
        requests.write(json.dumps(request).encode() + b"\n" + before)
        requests.flush()
        if not (reply := replies.readline()):
            status, self.process = self.process.wait(), self.start()
            return Failure(CRASHED, f"exit {status}")
        if message := json.loads(reply):
            return Failure(REFUSED, message.splitlines()[0])
        return replies.read(len(before))
