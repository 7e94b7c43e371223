# SPDX-License-Identifier: GPL-2.0
# LBM is a source tree, BUILT where its modules were built, and KDIR against which headers.
LBM ?= ../..
BUILT ?= $(LBM)/build
KDIR ?= $(BUILT)/lib/lbm/guest/modules/build

.PHONY: modules clean
modules clean:
	$(MAKE) -C $(KDIR) M=$(CURDIR) LBM=$(abspath $(LBM)) BUILT=$(abspath $(BUILT)) $@
