"""Each way in which a cached C file goes stale, once the preprocessor no longer runs."""

import os
import time
from pathlib import Path

import polyhex
import pytest


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@pytest.fixture
def expansions(monkeypatch):
    seen, expand = [], polyhex._headers.expand
    monkeypatch.setattr(polyhex._headers, "expand", lambda *given: seen.append(given) or expand(*given))
    return seen


@pytest.fixture
def value(cache, settle, expansions):
    """Compiles and calls src/f.c. With `is_remembered`, a second compile must do without the preprocessor."""

    def call(is_remembered=True, **options):
        settle(*Path().rglob("*"))
        first = polyhex.compile("src/f.c", include_dirs=["first", "second $#"], **options).f()
        expansions.clear()
        assert polyhex.compile("src/f.c", include_dirs=["first", "second $#"], **options).f() == first
        assert is_remembered == (not expansions)
        return first

    return call


def test_a_header_that_changes_or_goes(value, builds):
    write("src/f.c", '#include <stdint.h>\n#include "value.h"\nint32_t f(void) { return VALUE + OFFSET; }')
    header = Path("second $#/value.h")
    write(header, "#define VALUE 1")
    assert value(defines={"OFFSET": 0}) == 1
    header.touch()
    assert value(defines={"OFFSET": 0}) == 1 and len(builds) == 1
    before = header.stat()
    write(header, "#define VALUE 2")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (value(defines={"OFFSET": 0}), value(defines={"OFFSET": 10})) == (2, 12)
    header.unlink()
    with pytest.raises(polyhex.CompileError) as raised:
        value(defines={"OFFSET": 0})
    assert raised.value.diagnostics[0][-3:] == ("src/f.c", 2, 10)


def test_a_header_that_is_shadowed(value, monkeypatch):
    write("src/f.c", "#include <outer/outer.h>\nint f(void) { return VALUE; }")
    write("second $#/outer/outer.h", '#define NAME "deep/value.h"\n#include NAME')
    for number, folder in enumerate(["system", "path"]):
        write(f"{folder}/deep/value.h", f"#define VALUE {number}")
    monkeypatch.setenv("C_INCLUDE_PATH", "system")
    assert value() == 0
    monkeypatch.setenv("CPATH", "path")
    assert value() == 1
    # A folder that is searched, one that did not exist, and that of the includer.
    for number, folder in enumerate(["second $#", "first", "second $#/outer"], 2):
        write(f"{folder}/deep/value.h", f"#define VALUE {number}")
        assert value() == number


def test_a_shadow_of_a_header_that_its_guard_had_skipped(value):
    write("src/f.c", '#include "../second $#/value.h"\n#include <value.h>\nint f(void) { return VALUE; }')
    write("second $#/value.h", "#ifndef VALUE\n#define VALUE 1\n#endif")
    assert value() == 1
    write("first/value.h", "#undef VALUE\n#define VALUE 2")
    assert value() == 2


def test_a_link_that_is_turned(value):
    write("src/f.c", "#include <value.h>\nint f(void) { return VALUE; }")
    for number in range(2):
        write(f"{number}/value.h", f"#define VALUE {number}")
    for number in range(2):
        Path("first").unlink(missing_ok=True)
        Path("first").symlink_to(str(number))
        assert value() == number


@pytest.mark.parametrize(
    ("test", "is_remembered"),
    [
        ("#if defined(__has_include) && __has_include(<deep/new.h>)", True),
        ('#if __has_embed("../first/deep/new.h")', True),
        ("#define NAME <deep/new.h>\n#if __has_include(NAME)", False),
        ("#define HAS(x) __has_include(<deep/x.h>)\n#if HAS(new)", False),
    ],
)
def test_a_header_that_is_only_asked_for(value, test, is_remembered):
    write("src/f.c", f"int f(void) {{\n{test}\nreturn 1;\n#endif\nreturn 0; }}")
    write("first/deep/other.h", "")
    assert value(is_remembered) == 0
    write("first/deep/new.h", "// new")
    assert value(is_remembered) == 1
    Path("first/deep/new.h").unlink()
    assert value(is_remembered) == 0


@pytest.mark.filterwarnings("ignore:(?s).*(illegal character encoding|#embed)")
@pytest.mark.parametrize(
    ("source", "data"),
    [
        ('const unsigned char data[] =\n#include "data"\n;', b'"%c"'),
        ('const unsigned char data[] = {\n#embed "data"\n};', b"%c"),
        (r'extern unsigned char data[]; __asm__(".data\ndata: .incbin \"src/data\"\n.text");', b"%c"),
    ],
)
def test_bytes_that_are_not_utf8(value, source, data):
    write("src/f.c", source + "\nint f(void) { return data[0]; }")
    for byte in b"\xe8\xe9":
        Path("src/data").write_bytes(data % byte)
        assert value() == byte


def test_a_recent_header_is_not_trusted(value, expansions, monkeypatch):
    write("src/f.c", "int f(void) { return 1; }")
    monkeypatch.setattr(polyhex._stamps, "WRITING_NS_PER_BYTE", 10**15)
    polyhex.compile("src/f.c")
    expansions.clear()
    assert polyhex.compile("src/f.c").f() == 1 and expansions


def test_other_files_and_the_time_do_not_count(value, builds, expansions):
    write("src/f.c", "const char *built = __TIME__;\nint f(void) { return 1; }")
    value()
    write("src/output.txt", "")
    polyhex.compile("src/f.c", include_dirs=["first", "second $#"])
    assert not expansions
    time.sleep(1)
    Path("src/f.c").touch()
    assert (value(), len(builds)) == (1, 1)
