cmake_minimum_required(VERSION 3.25)
project(my-filter LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests, which need GoogleTest" ON)
# clangd finds build/compile_commands.json by itself.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(LBM REQUIRED)
# `lbm load` looks for packs under its own prefix.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set_property(CACHE CMAKE_INSTALL_PREFIX PROPERTY VALUE ${LBM_PREFIX})
endif()

lbm_add_filter(SUBSYSTEM/my-filter my-filter.c)

if(BUILD_TESTING)
  enable_testing()
  lbm_add_tests(my-filter_test my-filter_test.cc)
endif()
