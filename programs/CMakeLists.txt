# SPDX-License-Identifier: GPL-2.0
# Each SUBSYSTEM/NAME.c is the pack SUBSYSTEM/NAME. Its parts are in SUBSYSTEM/NAME/, and its
# tests in SUBSYSTEM/NAME_test.cc.
add_executable(LBM::command ALIAS lbm_command)
add_dependencies(lbm_command headers)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
foreach(source IN LISTS sources)
  cmake_path(REMOVE_EXTENSION source OUTPUT_VARIABLE name)
  if(name STREQUAL usb/devices)
    # `lbm allow` and `lbm block` need it.
    lbm_add_filter(${name} ${source} COMPONENT runtime)
  else()
    lbm_add_filter(${name} ${source})
  endif()
endforeach()

if(BUILD_TESTING)
  enable_language(CXX)
  file(GLOB tests CONFIGURE_DEPENDS */*_test.cc)
  lbm_add_tests(pack_tests ${tests})
  # Compiled one by one and optimised, they would take minutes.
  target_compile_options(pack_tests PRIVATE -O0 -g1)
  set_target_properties(pack_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
