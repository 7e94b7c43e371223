# SPDX-License-Identifier: GPL-2.0
# What ties LBM into a host. The hooks and units name /usr, where their tools look for them.
foreach(program lbm-boot lbm-refresh-initramfs lbm-start lbm-upgrade)
  configure_file(boot/${program} ${LBM_LIBEXEC}/${program} COPYONLY)
  install(PROGRAMS boot/${program} DESTINATION libexec COMPONENT runtime)
endforeach()
foreach(part boot.sh initramfs.sh)
  configure_file(boot/${part} ${LBM_LIB}/${part} COPYONLY)
  install(FILES boot/${part} DESTINATION lib/lbm COMPONENT runtime)
endforeach()
list(TRANSFORM LBM_SUBSYSTEMS PREPEND " lbm_" OUTPUT_VARIABLE modules)
file(WRITE ${LBM_SHARE}/modules lbm ${modules} "\n")
install(FILES ${LBM_SHARE}/modules DESTINATION share/lbm COMPONENT runtime)
install(FILES boot/lbm.service DESTINATION lib/systemd/system COMPONENT runtime)

set(tools share/initramfs-tools)
install(PROGRAMS initramfs-tools/hook DESTINATION ${tools}/hooks RENAME lbm COMPONENT runtime)
install(PROGRAMS initramfs-tools/init-top DESTINATION ${tools}/scripts/init-top RENAME 00-lbm
  COMPONENT runtime)
install(FILES initramfs-tools/conf-hook DESTINATION ${tools}/conf-hooks.d RENAME lbm
  COMPONENT runtime)
install(DIRECTORY dracut/ DESTINATION lib/dracut/modules.d/50lbm USE_SOURCE_PERMISSIONS
  COMPONENT runtime)

install(FILES help/completion.bash DESTINATION share/bash-completion/completions RENAME lbm
  COMPONENT runtime)

# Each command of lbm's that is a program of its own has a target of that name, or is a script.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_directory_property(sdk_targets DIRECTORY ../sdk BUILDSYSTEM_TARGETS)
set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(OUTPUT ${pages}/lbm.1
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/help/manual.py
    ${PROJECT_BINARY_DIR}/bin ${pages}
  DEPENDS help/manual.py boot/lbm-boot btfgen lbm_command lbm-new ${sdk_targets}
  COMMENT "Writing the manual pages" VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages}/lbm.1)
install(DIRECTORY ${pages} DESTINATION share/man COMPONENT runtime PATTERN btfgen.1 EXCLUDE
  PATTERN lbmtool.1 EXCLUDE)
install(FILES ${pages}/btfgen.1 ${pages}/lbmtool.1 DESTINATION share/man/man1 COMPONENT sdk)
