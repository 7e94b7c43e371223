# SPDX-License-Identifier: GPL-2.0
# pip builds in a fresh copy of the tree, which lacks the libbpf that ci/build fetches.
find_package(PkgConfig REQUIRED)
pkg_check_modules(system_bpf QUIET libbpf>=1.5)
if(NOT system_bpf_FOUND)
  execute_process(COMMAND bash -euo pipefail -c ". ci/lib.sh; require_debian; fetch_libbpf"
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()
