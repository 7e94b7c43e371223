# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.25)
project(LBM VERSION 0.1.0 LANGUAGES C)

set(LBM_KERNEL_ROOT "" CACHE PATH
  "A tree with boot/ and lib/modules/, such as /. Without it, no modules and no guest.")
set(LBM_KERNEL_RELEASE "" CACHE STRING "The kernel in that tree (default: the newest)")
set(LBM_OTHER_KERNELS "" CACHE STRING "More kernels for lbm vm, each as TREE/lib/modules/RELEASE")
option(LBM_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the packs' tests, which need GoogleTest" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${LBM_WERROR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
  -Wno-unused-parameter -Wno-missing-field-initializers)

# The build tree is laid out as an installed one, and the programs find their files from there.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib $ORIGIN/../lib/lbm)
set(LBM_INCLUDE ${PROJECT_BINARY_DIR}/include)
set(LBM_LIBEXEC ${PROJECT_BINARY_DIR}/libexec)
set(LBM_LIB ${PROJECT_BINARY_DIR}/lib/lbm)
set(LBM_SHARE ${PROJECT_BINARY_DIR}/share/lbm)
set(LBM_ARCH_INCLUDE /usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

function(lbm_copy_folder from to)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${from} ${from}/*)
  foreach(file IN LISTS files)
    configure_file(${from}/${file} ${to}/${file} COPYONLY)
  endforeach()
endfunction()

include(cmake/dependencies.cmake)
include(cmake/package/LBMFilters.cmake)
enable_testing()

add_subdirectory(btfgen)
add_subdirectory(loader)
add_subdirectory(sdk)
add_subdirectory(programs)
add_subdirectory(system)
if(LBM_KERNEL_ROOT)
  include(cmake/kernel.cmake)
  add_subdirectory(tests/tools)
endif()
include(cmake/install.cmake)
