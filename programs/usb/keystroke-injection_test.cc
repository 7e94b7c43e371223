// SPDX-License-Identifier: GPL-2.0
#include "typing.hh"

struct UsbKeystrokeInjection : TypingFixture {
	/* Of ten keys in 20 ms, from a keyboard that has just come. */
	std::string early_burst(const std::vector<std::string> &settings)
	{
		load("usb/keystroke-injection", settings);
		plug_keyboard(100ms);
		return type(10, 500);
	}

	void raise_alarm()
	{
		load("usb/keystroke-injection");
		plug_keyboard(5s);
		EXPECT_EQ(type(26, 500), "xxxxxx" + std::string(20, '-'));
	}
};

TEST_F(UsbKeystrokeInjection, AnAlarmEndsAfterAPause)
{
	raise_alarm();
	EXPECT_THAT(press({}, SHIFT), DroppedFor("typing faster than a person"));
	now += 2s;
	EXPECT_EQ(type(26, 10), std::string(26, 'x'));
}

TEST_F(UsbKeystrokeInjection, AnAlarmEndsAfterTenSecondsAtAPersonsPace)
{
	raise_alarm();
	EXPECT_EQ(type(100, 5), std::string(50, '-') + std::string(50, 'x'));
}

TEST_F(UsbKeystrokeInjection, AStuckKeyDoesNotKeepAnAlarmUp)
{
	raise_alarm();
	for (int i = 0; i < 20; i++, now += 300ms)
		EXPECT_EQ(press({ KEY_A }).dropped(), i < 7) << i;
}

TEST_F(UsbKeystrokeInjection, Parameters)
{
	EXPECT_EQ(early_burst({ "exempt=1050:*,1209:0007" }), "x---------");
	EXPECT_EQ(early_burst({ "exempt=1050:*,1209:0001" }), "xxxxxxxxxx");
	EXPECT_EQ(early_burst({ "exempt=1209:*" }), "xxxxxxxxxx");
	EXPECT_EQ(early_burst({ "settle_ms=0", "burst=2" }), "xx--------");
	EXPECT_EQ(early_burst({ "settle_ms=0", "rate=0" }), "xxxxxxxxxx");
}
