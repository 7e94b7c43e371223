# SPDX-License-Identifier: GPL-2.0
# liblbm for other programs: the same files in the build tree and once installed.
configure_file(include/lbm.h ${LBM_INCLUDE}/lbm.h COPYONLY)
install(TARGETS lbm LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT sdk)
install(FILES include/lbm.h DESTINATION include COMPONENT sdk)

# A process has one libbpf. Where the system's is too old, programs must link ours.
cmake_path(IS_PREFIX PROJECT_SOURCE_DIR ${BPF_LIBRARY} libbpf_is_private)
if(libbpf_is_private)
  file(REAL_PATH ${BPF_LIBRARY} libbpf)
  configure_file(${libbpf} ${LBM_LIB}/libbpf.so.1 COPYONLY)
  file(CREATE_LINK libbpf.so.1 ${LBM_LIB}/libbpf.so SYMBOLIC)
  file(COPY ${BPF_INCLUDE}/bpf DESTINATION ${LBM_LIB}/include)
  set_property(TARGET lbm APPEND PROPERTY INSTALL_RPATH $ORIGIN/lbm)
  install(FILES ${LBM_LIB}/libbpf.so.1 DESTINATION lib/lbm COMPONENT runtime)
  install(FILES ${LBM_LIB}/libbpf.so DESTINATION lib/lbm COMPONENT sdk)
  install(DIRECTORY ${LBM_LIB}/include DESTINATION lib/lbm COMPONENT sdk)
  set(pc_cflags [[-I${libdir}/lbm/include]])
  set(pc_libs [[-L${libdir}/lbm -Wl,-rpath,${libdir}/lbm -lbpf]])
else()
  set(pc_requires libbpf)
endif()

configure_file(lbm.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/lbm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/lbm.pc DESTINATION lib/pkgconfig COMPONENT sdk)
