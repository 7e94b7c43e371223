// SPDX-License-Identifier: GPL-2.0
#include "typing.hh"

struct UsbMediaKeysOnly : TypingFixture {
	const Bytes audio = usb::interface(1, SOUND) + usb::interface(2, { 1, 2 });
	const Bytes midi = usb::interface(3, SOUND) + usb::interface(4, { 1, 3 });

	bool may_type(const Bytes &others)
	{
		plug_keyboard(5s, others);
		return type(1, 1) == "x";
	}
};

TEST_F(UsbMediaKeysOnly, OnlyAudioThatIsMoreThanMidiMayNotType)
{
	load("usb/media-keys-only");
	EXPECT_TRUE(may_type({}));
	EXPECT_TRUE(may_type(midi));
	EXPECT_FALSE(may_type(audio));
	EXPECT_FALSE(may_type(audio + midi));
}

TEST_F(UsbMediaKeysOnly, AudioCannotHideInACrowd)
{
	Bytes crowd;

	for (int setting = 0; setting < 255; setting++)
		crowd = crowd + usb::interface(1, VENDOR, {}, setting);
	load("usb/media-keys-only");
	EXPECT_FALSE(may_type(crowd + usb::interface(2, { 1, 2 })));
}

TEST_F(UsbMediaKeysOnly, Parameters)
{
	load("usb/media-keys-only", { "devices=1209:0009", "exempt=1209:*" });
	EXPECT_TRUE(may_type(audio));
	device.product = 9;
	EXPECT_FALSE(may_type({}));
}
