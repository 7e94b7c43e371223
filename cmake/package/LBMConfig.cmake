# SPDX-License-Identifier: GPL-2.0
# find_package(LBM), in a built or an installed tree. docs/testing.md is its manual.
get_filename_component(LBM_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
set(LBM_INCLUDE ${LBM_PREFIX}/include)

if(NOT EXISTS ${LBM_PREFIX}/bin/lbm)
  set(LBM_FOUND FALSE)
  set(LBM_NOT_FOUND_MESSAGE "${LBM_PREFIX} has LBM's SDK without its runtime; install that too")
  return()
endif()

if(NOT TARGET LBM::command)
  add_executable(LBM::command IMPORTED)
  set_target_properties(LBM::command PROPERTIES IMPORTED_LOCATION ${LBM_PREFIX}/bin/lbm)
  add_library(LBM::test SHARED IMPORTED)
  set_target_properties(LBM::test PROPERTIES
    IMPORTED_LOCATION ${LBM_PREFIX}/lib/liblbm-test.so INTERFACE_INCLUDE_DIRECTORIES ${LBM_INCLUDE})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/LBMFilters.cmake)
