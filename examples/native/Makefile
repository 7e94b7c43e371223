# SPDX-License-Identifier: GPL-2.0
# LBM is a built source tree, and KDIR the headers that its modules were built against.
LBM ?= ../..
KDIR ?= $(LBM)/build/lib/lbm/guest/modules/build

.PHONY: modules clean
modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) LBM=$(abspath $(LBM)) $@
