# SPDX-License-Identifier: GPL-2.0
# The modules, and the kernels that `lbm vm` boots with them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/kernel/* ${PROJECT_SOURCE_DIR}/include/*)
file(GLOB drivers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/vm/kernel/*)

# Builds for one kernel of the tree at root, into output/kbuild and output/lib/lbm.
function(lbm_build_for_kernel target root release output)
  set(kdir ${root}/lib/modules/${release}/build)
  if(NOT EXISTS ${kdir}/Makefile)
    message(FATAL_ERROR "${kdir} has no kernel headers; install them, or set LBM_KERNEL_RELEASE")
  endif()
  set(work ${output}/kbuild)
  set(lib ${output}/lib/lbm)
  file(MAKE_DIRECTORY ${lib}/modules ${lib}/guest)

  set(built ${work}/kernel/core/lbm.ko)
  foreach(subsystem IN LISTS LBM_SUBSYSTEMS)
    list(APPEND built ${work}/kernel/${subsystem}/lbm_${subsystem}.ko)
  endforeach()
  add_custom_command(OUTPUT ${lib}/modules/lbm.ko
    COMMAND ${PROJECT_SOURCE_DIR}/kernel/build-modules ${kdir} ${PROJECT_SOURCE_DIR} kernel ${work}
      $<$<BOOL:${LBM_WERROR}>:KCFLAGS=-Werror>
    COMMAND ${CMAKE_COMMAND} -E copy ${built} ${lib}/modules
    DEPENDS ${sources} ${kdir}/Module.symvers
    COMMENT "Building the modules for Linux ${release}" VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_command(OUTPUT ${lib}/guest/stream_nci.ko
    COMMAND ${PROJECT_SOURCE_DIR}/kernel/build-modules ${kdir} ${PROJECT_SOURCE_DIR}/sdk/vm kernel
      ${work}-guest $<$<BOOL:${LBM_WERROR}>:KCFLAGS=-Werror>
    COMMAND ${CMAKE_COMMAND} -E copy ${work}-guest/kernel/stream_nci.ko ${lib}/guest
    DEPENDS ${drivers} ${kdir}/Module.symvers
    COMMENT "Building the guest's NCI driver for Linux ${release}" VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${target} ALL DEPENDS ${lib}/modules/lbm.ko ${lib}/guest/stream_nci.ko)

  # Debian's later packages keep the image with the modules, and copy it when installed.
  set(image ${root}/boot/vmlinuz-${release})
  if(NOT EXISTS ${image})
    set(image ${root}/lib/modules/${release}/vmlinuz)
  endif()
  file(CREATE_LINK ${image} ${lib}/guest/vmlinuz SYMBOLIC)
  file(CREATE_LINK ${root}/lib/modules/${release} ${lib}/guest/modules SYMBOLIC)
endfunction()

set(release ${LBM_KERNEL_RELEASE})
if(NOT release)
  file(GLOB releases RELATIVE ${LBM_KERNEL_ROOT}/lib/modules ${LBM_KERNEL_ROOT}/lib/modules/*)
  list(SORT releases COMPARE NATURAL)
  list(POP_BACK releases release)
endif()
lbm_build_for_kernel(modules ${LBM_KERNEL_ROOT} "${release}" ${PROJECT_BINARY_DIR})

foreach(folder IN LISTS LBM_OTHER_KERNELS)
  if(NOT folder MATCHES "^(.*)/lib/modules/([^/]+)/?$")
    message(FATAL_ERROR "LBM_OTHER_KERNELS: ${folder} does not end in /lib/modules/RELEASE")
  endif()
  lbm_build_for_kernel(modules-${CMAKE_MATCH_2} "${CMAKE_MATCH_1}" ${CMAKE_MATCH_2}
    ${PROJECT_BINARY_DIR}/kernels/${CMAKE_MATCH_2})
endforeach()
