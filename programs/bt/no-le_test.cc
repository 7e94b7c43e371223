// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

using BtNoLe = BtFixture;

TEST_F(BtNoLe, DropsOnlyLowEnergyTraffic)
{
	load("bt/no-le");
	expect_each(classic_traffic, Allowed());
	expect_each(le_traffic, Dropped());
	expect_each(neutral_traffic, Allowed());
}
