import os

from support import SOURCE, run


def test_elsewhere_than_debian_it_lists_what_to_install(scratch):
    (scratch / "os-release").write_text("ID=fedora\n")
    environment = os.environ | {"LBM_OS_RELEASE": str(scratch / "os-release")}
    errors = run(SOURCE / "ci/build", status=1, env=environment).stderr
    assert all(word in errors for word in ("clang", "qemu", "libbpf", "cmake -B build"))
