# SPDX-License-Identifier: GPL-2.0
find_program(LBM_CLANG NAMES clang-19 clang REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(z3 REQUIRED IMPORTED_TARGET z3)

# An unpacked libbpf's pkg-config file names the wrong prefix, and libwiretap has none.
# The hint lets a plain `cmake` use the libbpf that ci/build unpacked.
set(unpacked ${PROJECT_SOURCE_DIR}/build/deps/libbpf/usr)
find_path(BPF_INCLUDE bpf/libbpf_version.h HINTS ${unpacked}/include REQUIRED)
find_library(BPF_LIBRARY bpf HINTS ${unpacked}/lib/${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED)
file(STRINGS ${BPF_INCLUDE}/bpf/libbpf_version.h bpf_version REGEX "_VERSION [0-9]")
string(REGEX REPLACE ".*MAJOR_VERSION ([0-9]+).*MINOR_VERSION ([0-9]+).*" "\\1.\\2"
  bpf_version "${bpf_version}")
if(bpf_version VERSION_LESS 1.4)
  message(FATAL_ERROR "libbpf ${bpf_version} cannot load filters; 1.4 can. ci/build fetches it.")
endif()
add_library(bpf SHARED IMPORTED)
set_target_properties(bpf PROPERTIES
  IMPORTED_LOCATION ${BPF_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${BPF_INCLUDE})

find_path(WIRETAP_INCLUDE wiretap/wtap.h PATH_SUFFIXES wireshark REQUIRED)
find_library(WIRETAP_LIBRARY wiretap REQUIRED)
find_library(WSUTIL_LIBRARY wsutil REQUIRED)
add_library(wiretap INTERFACE IMPORTED)
target_include_directories(wiretap INTERFACE ${WIRETAP_INCLUDE})
target_link_libraries(wiretap INTERFACE ${WIRETAP_LIBRARY} ${WSUTIL_LIBRARY} PkgConfig::glib)
