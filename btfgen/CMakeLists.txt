# SPDX-License-Identifier: GPL-2.0
add_library(lbm_fields STATIC fields.c)
target_include_directories(lbm_fields PUBLIC .)
target_link_libraries(lbm_fields PUBLIC bpf)

add_executable(btfgen header.c main.c table.c)
target_link_libraries(btfgen lbm_fields PkgConfig::jansson)

# clang makes each context's BTF from its header alone, so the SDK needs no kernel tree.
file(GLOB contexts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernel/*/context.h)
file(MAKE_DIRECTORY ${LBM_LIB}/contexts ${LBM_SHARE})
foreach(context IN LISTS contexts)
  cmake_path(GET context PARENT_PATH folder)
  cmake_path(GET folder FILENAME subsystem)
  set(object ${LBM_LIB}/contexts/${subsystem}.o)
  set(user ${CMAKE_CURRENT_BINARY_DIR}/${subsystem}.c)
  file(CONFIGURE OUTPUT ${user} CONTENT "#include \"${context}\"\nstruct __lbm_${subsystem} ctx;\n")
  add_custom_command(OUTPUT ${object}
    COMMAND ${LBM_CLANG} --target=bpf -g -I ${PROJECT_SOURCE_DIR}/kernel/include
      -idirafter ${LBM_ARCH_INCLUDE} -MD -MF ${user}.d -c ${user} -o ${object}
    DEPFILE ${user}.d VERBATIM)
  list(APPEND subsystems ${subsystem})
  list(APPEND objects ${object})
  list(APPEND generated ${LBM_INCLUDE}/lbm/${subsystem}_context.h)
endforeach()
set(LBM_SUBSYSTEMS ${subsystems} PARENT_SCOPE)

set(out ${CMAKE_CURRENT_BINARY_DIR}/out)
add_custom_command(OUTPUT ${generated} ${LBM_SHARE}/fields.json
  COMMAND btfgen -o ${out} ${objects}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${out}/lbm ${LBM_INCLUDE}/lbm
  COMMAND ${CMAKE_COMMAND} -E copy ${out}/fields.json ${out}/fields.md ${out}/notes.json
    ${LBM_SHARE}
  DEPENDS btfgen ${objects} VERBATIM)

# With these beside the generated ones, build/include is all that a filter needs.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*.h)
foreach(header IN LISTS headers)
  configure_file(${PROJECT_SOURCE_DIR}/include/${header} ${LBM_INCLUDE}/${header} COPYONLY)
  list(APPEND generated ${LBM_INCLUDE}/${header})
endforeach()
file(COPY ${BPF_INCLUDE}/bpf DESTINATION ${LBM_INCLUDE} FILES_MATCHING PATTERN "bpf_*.h")
add_custom_target(headers ALL DEPENDS ${generated})
set(LBM_HEADERS ${generated} PARENT_SCOPE)
