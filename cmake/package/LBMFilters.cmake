# SPDX-License-Identifier: GPL-2.0
# Builds, tests and installs filters: LBM's own packs, and those of any other project.
cmake_policy(VERSION 3.25)

option(LBM_SANITIZE "Test the filters under the address and undefined-behaviour sanitizers" OFF)
option(LBM_COVERAGE "Count which of the filters' lines the tests run, for gcov" OFF)

# Every build of a filter must give C's loose ends one meaning, or its verdicts could differ.
set(LBM_DIALECT
  -std=gnu17 -fwrapv -fno-strict-aliasing -fsigned-char -ftrivial-auto-var-init=zero)

set(_LBM_SANITIZERS
  $<$<BOOL:${LBM_SANITIZE}>:-fsanitize=address,undefined$<SEMICOLON>-fno-sanitize-recover=all>)
set(_LBM_COVERAGE $<$<BOOL:${LBM_COVERAGE}>:--coverage>)

# The filter for this machine, which tests load and clangd finds in the compile database.
function(_lbm_add_native target name source includes defines)
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${source})
  target_include_directories(${target} PRIVATE ${includes})
  target_include_directories(${target} SYSTEM PRIVATE ${LBM_INCLUDE})
  target_compile_definitions(${target} PRIVATE ${defines})
  target_compile_options(${target} PRIVATE ${LBM_DIALECT} -O0 -g
    -Wno-missing-prototypes -Wno-unknown-pragmas "${_LBM_SANITIZERS}" ${_LBM_COVERAGE})
  # A parameter or a map may have the name of something in the C library.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic "${_LBM_SANITIZERS}" ${_LBM_COVERAGE})
  cmake_path(GET name PARENT_PATH subsystem)
  cmake_path(GET name FILENAME file)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file}
    LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_BINARY_DIR}/lib/lbm/native/${subsystem}>)
endfunction()

# lbm_add_filter(SUBSYSTEM/NAME SOURCE [INCLUDES FOLDER...] [DEFINES NAME[=VALUE]...]
#                [COMPONENT COMPONENT])
#
# Builds a .c or .rules file into the pack of that name, and installs it where `lbm load` looks.
function(lbm_add_filter name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" COMPONENT "INCLUDES;DEFINES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lbm_add_filter() takes one source, and not: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT name MATCHES "^([a-z]+)/[A-Za-z0-9_-]+$")
    message(FATAL_ERROR "\"${name}\" is no name for a pack; write it like usb/my-filter")
  endif()
  set(subsystem ${CMAKE_MATCH_1})
  string(REPLACE / . target pack.${name})
  set(elf ${CMAKE_BINARY_DIR}/lib/lbm/packs/${name}.o)
  cmake_path(ABSOLUTE_PATH source)

  set(flags "")
  foreach(folder IN LISTS arg_INCLUDES)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND flags -I${folder})
  endforeach()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND flags -D${define})
  endforeach()

  set(find_headers "")
  if(source MATCHES "\\.c$")
    set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${target}.d)
    set(find_headers DEPFILE ${depfile} COMMAND ${CMAKE_C_COMPILER}
      -isystem ${LBM_INCLUDE} ${flags} -M -MQ ${elf} -MF ${depfile} ${source})
    _lbm_add_native(${target}.native ${name} ${source} "${arg_INCLUDES}" "${arg_DEFINES}")
    add_dependencies(${target}.native ${target})
  else()
    # The tests would load what an earlier C file of this name has left.
    file(REMOVE ${CMAKE_BINARY_DIR}/lib/lbm/native/${name}.so)
  endif()
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/lib/lbm/packs/${subsystem})
  add_custom_command(OUTPUT ${elf}
    COMMAND ${CMAKE_COMMAND} -E env LBM_CACHE=off
      $<TARGET_FILE:LBM::command> build ${flags} ${source} -o ${elf}
    ${find_headers}
    DEPENDS LBM::command ${source} COMMENT "Building the pack ${name}" VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${elf})

  if(NOT TARGET lbm_packs_to_test)
    add_custom_target(lbm_packs_to_test)
  endif()
  add_dependencies(lbm_packs_to_test ${target})
  if(TARGET ${target}.native)
    add_dependencies(lbm_packs_to_test ${target}.native)
  endif()

  if(NOT arg_COMPONENT)
    set(arg_COMPONENT packs)
  endif()
  install(FILES ${elf} DESTINATION lib/lbm/packs/${subsystem} COMPONENT ${arg_COMPONENT})
endfunction()

# lbm_add_tests(TARGET SOURCE...)
#
# Builds GoogleTests that can load any pack of the project, and gives them to ctest.
function(lbm_add_tests target)
  find_package(GTest CONFIG REQUIRED)
  include(GoogleTest)
  add_executable(${target} ${ARGN})
  add_dependencies(${target} lbm_packs_to_test)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_compile_definitions(${target} PRIVATE LBM_TEST_BUILD="${CMAKE_BINARY_DIR}/lib/lbm")
  target_link_libraries(${target} PRIVATE LBM::test GTest::gmock_main)
  # Only the filters are instrumented, but the sanitizers' library must be loaded first.
  target_link_options(${target} PRIVATE "${_LBM_SANITIZERS}")
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()
