# SPDX-License-Identifier: GPL-2.0
add_executable(lbm-new main.c)
target_link_libraries(lbm-new lbm_driver PkgConfig::glib)

lbm_copy_folder(templates ${LBM_SHARE}/templates)
