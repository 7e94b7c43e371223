# SPDX-License-Identifier: GPL-2.0
# What `lbm doctor` knows of the modules with none loaded, from their sources.
file(GLOB module_sources ${PROJECT_SOURCE_DIR}/kernel/*/*.c)
set(redirected "")
foreach(source IN LISTS module_sources)
  file(READ ${source} text)
  string(REGEX MATCHALL "[a-z_0-9]+\"[^\"{};]*\\.redirects = true" hooks "${text}")
  if(hooks)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    list(TRANSFORM hooks REPLACE "^([a-z_0-9]+).*" "\"\\1\"")
    list(APPEND redirected ${hooks})
  endif()
endforeach()
list(JOIN redirected "," redirected)
list(JOIN LBM_SUBSYSTEMS "\",\"lbm_" modules)
set_property(SOURCE doctor/hooks.c doctor/kernel.c PROPERTY COMPILE_DEFINITIONS
  "LBM_REDIRECTED=${redirected}" "LBM_MODULES=\"lbm\",\"lbm_${modules}\"")
