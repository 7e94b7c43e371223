# SPDX-License-Identifier: GPL-2.0
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(lbm-learn ${sources})
target_link_libraries(lbm-learn lbm_replay lbm_internals)
install(TARGETS lbm-learn DESTINATION libexec COMPONENT sdk)
