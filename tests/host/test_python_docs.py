"""docs/python.md does what it says, with no root, and so does the package that pip installs."""

import os
import shutil
import subprocess

import pytest

from support import BUILD, SOURCE, run
from support.python_docs import COMMANDS, PACKAGE, REPLAYED, TOOLS, write_captures

PYTHON = "/usr/bin/python3"


def output_of(folder, python, *arguments, **variables):
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    result = run(python, "-B", *arguments, cwd=folder, env={"PATH": "/usr/bin"} | variables, **user)
    assert result.stderr == ""
    return result.stdout


def check_page(folder, python, **variables):
    write_captures(folder)
    assert len(REPLAYED) == len(COMMANDS) == 3
    for code, output in REPLAYED:
        assert output_of(folder, python, "-c", code, **variables) == output
    for command, output in COMMANDS:
        tool, capture = command.split()
        code = (TOOLS / tool).read_text()
        assert output_of(folder, python, "-c", code, capture, **variables) == output


def test_the_examples_and_the_tools(scratch):
    # Another user may be unable to reach the checkout.
    tree = scratch / "tree"
    unused = shutil.ignore_patterns("guest", "modules", "native", "liblbm-test*")
    for part in ("bin", "deps/libbpf", "include", "lib", "libexec", "share"):
        shutil.copytree(BUILD / part, tree / part, symlinks=True, ignore=unused)
    check_page(scratch, PYTHON, PYTHONPATH=str(tree / PACKAGE.relative_to(BUILD)))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["checkout", "wheel", "git"])
def test_pip_installs_a_package_that_stands_alone(scratch, way):
    run(PYTHON, "-m", "venv", scratch / "venv")
    pip, source = scratch / "venv/bin/pip", SOURCE
    if way == "wheel":
        subprocess.run([pip, "wheel", SOURCE, "-w", scratch], check=True)
        (source,) = scratch.glob("lbm-*.whl")
    elif way == "git":
        source = f"git+file://{SOURCE}"
    subprocess.run([pip, "install", source], check=True)

    check_page(scratch, scratch / "venv/bin/python")
    (package,) = scratch.glob("venv/lib/*/site-packages/lbm")
    assert (package / "py.typed").exists()
    assert str(package) in run("ldd", package / "native/lib/liblbm.so.0").stdout
