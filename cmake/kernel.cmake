# SPDX-License-Identifier: GPL-2.0
# The modules, and the kernel that `lbm vm` boots with them.
set(release ${LBM_KERNEL_RELEASE})
if(NOT release)
  file(GLOB releases RELATIVE ${LBM_KERNEL_ROOT}/lib/modules ${LBM_KERNEL_ROOT}/lib/modules/*)
  list(SORT releases COMPARE NATURAL)
  list(POP_BACK releases release)
endif()
set(kdir ${LBM_KERNEL_ROOT}/lib/modules/${release}/build)
if(NOT EXISTS ${kdir}/Makefile)
  message(FATAL_ERROR "${kdir} has no kernel headers; install them, or set LBM_KERNEL_RELEASE")
endif()

set(work ${PROJECT_BINARY_DIR}/kbuild)
set(built ${work}/kernel/core/lbm.ko)
foreach(subsystem IN LISTS LBM_SUBSYSTEMS)
  list(APPEND built ${work}/kernel/${subsystem}/lbm_${subsystem}.ko)
endforeach()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/kernel/* ${PROJECT_SOURCE_DIR}/include/*)
file(MAKE_DIRECTORY ${LBM_LIB}/modules)
add_custom_command(OUTPUT ${LBM_LIB}/modules/lbm.ko
  COMMAND ${PROJECT_SOURCE_DIR}/kernel/build-modules ${kdir} ${PROJECT_SOURCE_DIR} kernel ${work}
    $<$<BOOL:${LBM_WERROR}>:KCFLAGS=-Werror>
  COMMAND ${CMAKE_COMMAND} -E copy ${built} ${LBM_LIB}/modules
  DEPENDS ${sources} ${kdir}/Module.symvers
  COMMENT "Building the modules for Linux ${release}" VERBATIM COMMAND_EXPAND_LISTS)
add_custom_target(modules ALL DEPENDS ${LBM_LIB}/modules/lbm.ko)

file(MAKE_DIRECTORY ${LBM_LIB}/guest)
file(GLOB drivers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/vm/kernel/*)
add_custom_command(OUTPUT ${LBM_LIB}/guest/stream_nci.ko
  COMMAND ${PROJECT_SOURCE_DIR}/kernel/build-modules ${kdir} ${PROJECT_SOURCE_DIR}/sdk/vm kernel
    ${work}-guest $<$<BOOL:${LBM_WERROR}>:KCFLAGS=-Werror>
  COMMAND ${CMAKE_COMMAND} -E copy ${work}-guest/kernel/stream_nci.ko ${LBM_LIB}/guest
  DEPENDS ${drivers} ${kdir}/Module.symvers
  COMMENT "Building the guest's NCI driver" VERBATIM COMMAND_EXPAND_LISTS)
add_custom_target(guest_drivers ALL DEPENDS ${LBM_LIB}/guest/stream_nci.ko)
file(CREATE_LINK ${LBM_KERNEL_ROOT}/boot/vmlinuz-${release} ${LBM_LIB}/guest/vmlinuz SYMBOLIC)
file(CREATE_LINK ${LBM_KERNEL_ROOT}/lib/modules/${release} ${LBM_LIB}/guest/modules SYMBOLIC)

# Text captures are read through zlib.
