# SPDX-License-Identifier: GPL-2.0
file(GLOB library_sources CONFIGURE_DEPENDS *.c)
add_library(lbm_internals OBJECT ${library_sources})
target_include_directories(lbm_internals PUBLIC
  . include ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/kernel/include)
target_link_libraries(lbm_internals PUBLIC lbm_fields PkgConfig::elf PkgConfig::md)

add_library(lbm SHARED)
target_include_directories(lbm PUBLIC include)
target_link_libraries(lbm PRIVATE lbm_internals)
target_link_options(lbm PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/liblbm.map)
set_target_properties(lbm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/liblbm.map)
include(install.cmake)

# For the linters. Its test builds it as a user would.
add_executable(talkers EXCLUDE_FROM_ALL ../examples/library/talkers.c)
target_link_libraries(talkers lbm bpf)

file(GLOB command_sources CONFIGURE_DEPENDS apply/*.c cli/*.c doctor/*.c lockout/*.c usbguard/*.c)
add_executable(lbm_command ${command_sources})
target_compile_definitions(lbm_command PRIVATE LBM_VERSION="${PROJECT_VERSION}")
target_include_directories(lbm_command PRIVATE apply lockout usbguard
  ${PROJECT_SOURCE_DIR}/kernel ${PROJECT_SOURCE_DIR}/kernel/include ${PROJECT_SOURCE_DIR}/sdk/replay)
target_link_libraries(lbm_command lbm_driver lbm PkgConfig::md)
set_target_properties(lbm_command PROPERTIES OUTPUT_NAME lbm)
include(doctor/doctor.cmake)
