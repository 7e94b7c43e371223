"""Building programs against liblbm, as its users do."""

import os
import shlex

from support import BUILD, SOURCE, run

BPFTOOL = BUILD / "deps/bpftool/usr/sbin/bpftool"
EXAMPLE = SOURCE / "examples/library/talkers.c"


def link(source, program, *options, prefix=BUILD, compiler="gcc"):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "lbm", env=environment).stdout)
    strict = ["-Wall", "-Wextra", "-Werror"]
    run(compiler, *strict, *options, source, *flags, f"-Wl,-rpath,{prefix}/lib", "-o", program)
    return program
