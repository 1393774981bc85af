"""Attaches the scripts that `polyhex explain --script` prints to their functions.

As printed, they must give the same bytes. With --edits, each changed script must be refused with an
error, or leave the results as they are.
"""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

Scripts = dict[str, list[str]]


def run(words: list[str], source: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(words, input=source.encode(), capture_output=True, check=False)


def output(words: list[str], source: str) -> bytes:
    done = run(words, source)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr.decode()}")
    return done.stdout


def scripts_of(source: str, flags: list[str]) -> Scripts:
    printed = output(["polyhex", "explain", "-", "--script", *flags], source).decode()
    found = re.findall(r"^// @(\S+)\npoly\.script = \[\n(.*?)\n\]$", printed, re.DOTALL | re.MULTILINE)
    return {name: re.findall(r'"(.*)"', lines) for name, lines in found}


def attach(source: str, scripts: Scripts) -> str:
    """`source` is as MLIR prints it, with each function's heading on one line."""
    for name, commands in scripts.items():
        attribute = "poly.script = [" + ", ".join(f'"{command}"' for command in commands) + "]"
        heading = re.search(
            rf"func\.func (?:\w+ )?@{re.escape(name)}\(.*?( attributes \{{| \{{$)", source, re.MULTILINE
        )
        assert heading, name
        added = f" attributes {{{attribute}, " if "attributes" in heading[1] else f" attributes {{{attribute}}} {{"
        source = source[: heading.start(1)] + added + source[heading.end(1) :]
    return source


def edited(commands: list[str], dice: random.Random) -> list[str]:
    """One number, the order of two words, or the place of one command changes."""
    commands = list(commands)
    at = dice.randrange(1, len(commands))
    words = commands[at].split()
    numbers = list(re.finditer(r"(?<=[= ])\d+", commands[at]))
    kind = dice.random()
    if numbers and kind < 0.7:
        number = dice.choice(numbers)
        new = dice.choice([1, 2, 3, 4, 7, 16, 40, int(number[0]) * 2, int(number[0]) + 1])
        commands[at] = commands[at][: number.start()] + str(new) + commands[at][number.end() :]
    elif len(words) > 2 and kind < 0.8:
        first, second = dice.sample(range(1, len(words)), 2)
        words[first], words[second] = words[second], words[first]
        commands[at] = " ".join(words)
    elif kind < 0.9 and (loops := re.findall(r"\b[i-m]\d*(?:\.\w+)*", " ".join(commands[1:]))):
        verb = dice.choice(["parallel {}", "vectorize {}", "reverse {}", "unroll {}=2", "shift {}=3"])
        commands.insert(at, verb.format(dice.choice(loops)))
    else:
        commands.insert(dice.randrange(1, len(commands)), commands.pop(at))
    return commands


def try_edits(source: str, scripts: Scripts, flags: list[str], count: int, seed: int) -> bool:
    dice, accepted = random.Random(seed), 0
    names = [name for name, commands in scripts.items() if len(commands) > 2]
    for _ in range(count if names else 0):
        name = dice.choice(names)
        commands = edited(scripts[name], dice)
        changed = attach(source, {name: commands})
        done = run(["polyhex", "check", "-", "--function", name, "--rounds=1", "--size=61", *flags], changed)
        said = (done.stdout + done.stderr).decode()
        refusal = r"error: (in '|the schedule |unrolling |loop '|the loop )"
        if done.returncode and not re.search(refusal, said):
            print(f"@{name}: {'; '.join(commands)}\n{said}")
            return False
        accepted += not done.returncode
    print(f"{accepted} of {count} edits accepted")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--flags", default="", help="options for polyhex")
    parser.add_argument("--emit", default="obj", help="what to compare")
    parser.add_argument("--edits", type=int, default=0, help="how many edits to try on each input")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    flags, failed, replayed = arguments.flags.split(), False, 0
    for path in arguments.inputs:
        source = output(["polyhex-opt"], path.read_text()).decode()
        scripts = scripts_of(source, flags)
        replayed += len(scripts)
        if arguments.edits:
            failed |= not try_edits(source, scripts, flags, arguments.edits, arguments.seed)
            continue
        words = ["polyhex", "compile", "-", "-o", "-", f"--emit={arguments.emit}", *flags]
        if output(words, source) != output(words, attach(source, scripts)):
            print(f"{path}: the scripts give other bytes")
            failed = True
    print(f"{replayed} scripts")
    return int(failed or not replayed)


if __name__ == "__main__":
    sys.exit(main())
