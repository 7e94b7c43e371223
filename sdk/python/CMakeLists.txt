# SPDX-License-Identifier: GPL-2.0
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lbm/*.py lbm/py.typed)
foreach(file IN LISTS files)
  configure_file(${file} ${LBM_LIB}/python/${file} COPYONLY)
endforeach()
