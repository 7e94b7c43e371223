// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

using BtNoClassic = BtFixture;

TEST_F(BtNoClassic, DropsOnlyClassicTraffic)
{
	load("bt/no-classic");
	expect_each(classic_traffic, Dropped());
	expect_each(le_traffic, Allowed());
	expect_each(neutral_traffic, Allowed());
}
