# SPDX-License-Identifier: GPL-2.0
# Each SUBSYSTEM/NAME.c is the pack SUBSYSTEM/NAME. Its parts are in SUBSYSTEM/NAME/.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
foreach(source IN LISTS sources)
  cmake_path(REMOVE_EXTENSION source OUTPUT_VARIABLE name)
  cmake_path(GET source PARENT_PATH subsystem)
  file(GLOB parts CONFIGURE_DEPENDS *.h ${subsystem}/*.h ${name}/*.h ${PROJECT_SOURCE_DIR}/sdk/rules/*s.h)
  file(MAKE_DIRECTORY ${LBM_LIB}/packs/${subsystem})
  add_custom_command(OUTPUT ${LBM_LIB}/packs/${name}.o
    COMMAND lbm_command build ${source} -o ${LBM_LIB}/packs/${name}.o
    DEPENDS lbm_command ${source} ${parts} ${LBM_HEADERS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  list(APPEND packs ${LBM_LIB}/packs/${name}.o)
endforeach()
add_custom_target(packs ALL DEPENDS ${packs})
add_dependencies(packs headers)
