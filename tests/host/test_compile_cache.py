"""The compile cache: it spares clang, and never gives what clang would not."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import lbm
from support.usb import BULK, Capture

FILTER = """#include <lbm_helpers.h>
#include "why.h"
LBM_FILTER(usb, f, LBM_ALL) { return lbm_drop(WHY); }
"""


class Project:
    """A filter with a header, and a clang that counts its runs."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.write("f.c", FILTER)
        self.write("last $ #/why.h", '#define WHY "reason one"')
        self.write(
            "clang", f'#!/bin/sh\necho >>{folder}/runs\nexec {shutil.which("clang-19")} "$@"'
        ).chmod(0o755)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text + "\n")
        return path

    def lbm(self, *arguments, status=0, **variables):
        variables = {"LBM_CACHE": self.cache, "LBM_CLANG": self.folder / "clang", **variables}
        (self.folder / "runs").unlink(missing_ok=True)
        result = lbm(*arguments, cwd=self.folder, env=os.environ | variables, status=status)
        self.compiled = (self.folder / "runs").exists()
        return result

    def build(self, *options, output="f.o", **variables):
        includes = ("-I", "first", "-I", "last $ #")
        self.said = self.lbm("build", "f.c", *includes, *options, "-o", output, **variables).stderr
        return (self.folder / output).read_bytes()


@pytest.fixture
def project(scratch):
    return Project(scratch)


def test_any_change_to_an_input_compiles_again(project):
    first = project.build()
    assert project.compiled and b"reason one" in first
    (project.folder / "f.c").touch()
    assert project.build() == first and not project.compiled

    header = project.folder / "last $ #/why.h"
    before = header.stat()
    project.write(header, '#define WHY "reason two"')
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert b"reason two" in project.build()

    project.write("first/why.h", '#define WHY "earlier folder"')
    assert b"earlier folder" in project.build()
    project.write("why.h", '#ifndef WHY\n#define WHY "beside the file"\n#endif')
    assert b"beside the file" in project.build()
    assert b"from the option" in project.build('-DWHY="from the option"')

    project.build()
    assert not project.compiled
    (project.folder / "clang").touch()
    project.build()
    assert project.compiled

    project.write("first/linux/errno.h", "#error in place of a system header")
    refused = project.lbm("build", "f.c", "-I", "first", "-I", "last $ #", "-o", "f.o", status=1)
    assert "in place of a system header" in refused.stderr


def test_warnings_are_repeated_and_hidden_inputs_are_not_cached(project):
    project.write("why.h", '#define WHY "x"\n#warning look here')
    for compiled in (True, False):
        project.build()
        assert project.said.count("warning: look here") == 1 and project.compiled == compiled

    project.write("why.h", '#if __has_include("extra.h")\n#define WHY "is there"\n#else')
    with (project.folder / "why.h").open("a") as header:
        header.write('#define WHY "is absent"\n#endif\n')
    assert b"is absent" in project.build()
    project.write("extra.h", "")
    assert b"is there" in project.build()


def test_rules_and_native_builds_are_cached(project):
    capture = Capture().enumerate()
    capture.transfer(BULK, 0x81, b"abc")
    path = capture.save(project.folder / "c")
    for size, compiled, dropped in ((3, True, 1), (3, False, 1), (4, True, 0)):
        result = project.lbm("replay", path, "-e", f"usb.data_length == {size}")
        assert f"{dropped} dropped" in result.stdout and project.compiled == compiled


def test_only_sound_entries_of_our_own_are_used(project):
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda n: project.build(output=f"{n}.o"), range(3))
    assert others == [first, first]
    (entry,) = project.cache.iterdir()
    assert project.cache.stat().st_mode & 0o777 == 0o700

    def is_used(**variables):
        assert project.build(**variables) == first
        return not project.compiled

    assert is_used()
    entry.write_bytes(entry.read_bytes().replace(b"reason one", b"reason 1ne"))
    assert not is_used()
    entry.write_bytes(entry.read_bytes()[:1000])
    assert not is_used()
    assert not is_used(LBM_CACHE="off")

    (project.folder / "link").symlink_to(project.cache)
    assert not is_used(LBM_CACHE=project.folder / "link")
    project.cache.chmod(0o777)
    assert not is_used()
    project.cache.chmod(0o700)
    if os.geteuid() == 0:
        for path in (entry, project.cache):
            shutil.chown(path, "nobody")
            assert not is_used()
        shutil.chown(project.cache, "root")
    assert is_used()


def test_the_oldest_entries_go_and_other_files_stay(project):
    project.cache.mkdir(0o700)
    for age, name in enumerate(("lbm-build-new", "lbm-build-old", "notes")):
        with (project.cache / name).open("wb") as file:
            file.truncate(40 << 20)
        os.utime(project.cache / name, (1000 - age, 1000 - age))
    project.build()
    names = {path.name for path in project.cache.iterdir()}
    assert len(names) == 3 and names > {"lbm-build-new", "notes"} and "lbm-build-old" not in names
