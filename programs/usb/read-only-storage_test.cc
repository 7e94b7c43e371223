// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct UsbReadOnlyStorage : UsbFixture {
	enum Protocol : uint8_t { CBI = 0, BULK_ONLY = 0x50, UAS = 0x62 };
	enum Endpoint : uint8_t { IN = 0x81, OUT = 2, STATUS = 0x83, COMMANDS = 4, PERIODIC = 5 };

	const Bytes read = hex("28 00 00000000 00 0001 00"), write = patched(read, 0, 0x2a);
	const Bytes reserved = resized({ 0x1f }, 16);
	const Bytes invalid = hex("70 00 05 00000000 0a 00000000 20 00 00000000");
	const Bytes write_protected = hex("70 00 07 00000000 0a 00000000 27");
	const testing::Matcher<Verdict> lost = DroppedFor("data for a storage device");

	void describe(Protocol protocol, const Bytes &others = {})
	{
		Bytes pipes = usb::endpoint(PERIODIC, USB_ENDPOINT_XFER_INT);

		for (Endpoint each : { OUT, IN, COMMANDS, STATUS })
			pipes = pipes + usb::endpoint(each, USB_ENDPOINT_XFER_BULK);
		device.interfaces = usb::interface(0, { 8, 6, protocol }, pipes) + others;
		load("usb/read-only-storage");
		EXPECT_THAT(send(device.attach() + device.describe()), Allowed());
	}

	void plug_disk(Protocol protocol, const Bytes &others = {})
	{
		describe(protocol, others);
		EXPECT_THAT(send(device.configure()), Allowed());
	}

	static Bytes wrapper(const Bytes &command, size_t size = 0, bool in = true, uint8_t lun = 0)
	{
		return text("USBC") + le32(7) + le32(size) + u8(in << 7) + u8(lun) +
		       u8(command.size()) + resized(command, 16);
	}

	static Bytes status(bool failed = false)
	{
		return text("USBS") + le32(7) + le32(0) + u8(failed);
	}

	static Bytes command_unit(const Bytes &command, uint8_t tag = 1)
	{
		return resized({ 1, 0, 0, tag }, 16) + resized(command, 16);
	}

	static Bytes sense_unit(uint8_t tag, const Bytes &sense = {})
	{
		return resized({ 3, 0, 0, tag, 0, 0 }, 6) + u8(sense.empty() ? 0 : 2) + zeros(8) +
		       u8(sense.size()) + sense;
	}

	void expect(Endpoint endpoint, const Bytes &data,
		    const testing::Matcher<Verdict> &verdict = Allowed())
	{
		EXPECT_THAT(send(device.bulk(endpoint, data)), verdict)
			<< testing::PrintToString(data);
	}

	/* The data starts with @start from then on. */
	void changes(Endpoint endpoint, const Bytes &data, Bytes start)
	{
		while (start.back() == data.at(start.size() - 1))
			start.pop_back();
		expect(endpoint, data, ChangedTo(start));
	}

	void passes(const Bytes &command, const Bytes &reply = {}, const Bytes &becomes = {},
		    uint8_t lun = 0)
	{
		expect(OUT, wrapper(command, reply.size(), true, lun));
		if (!becomes.empty())
			changes(IN, reply, becomes);
		else if (!reply.empty())
			expect(IN, reply);
		expect(IN, status());
	}

	void answers(const Bytes &command, bool pass, uint8_t lun = 0)
	{
		Bytes sent = wrapper(command, 0, true, lun);

		if (pass)
			return passes(command, {}, {}, lun);
		changes(OUT, sent, resized(sent, 15) + reserved);
		expect(IN, status(true));
	}
};

TEST_F(UsbReadOnlyStorage, OnlyKnownCommandsPass)
{
	/* Each opcode that passes when the rest of its command is zero. */
	const Bytes disk =
		hex("00 01 03 08 12 1a 1b 1c 1e 23 25 28 2b 2f 34 35 37 43 46 4a 4d 5a 5c "
		    "5e 88 8f 90 91 a0 a2 a8 ad af b7 be");
	const Bytes optical = disk + hex("42 51 52 a4 ac b9 bb bd");

	plug_disk(BULK_ONLY);
	passes({ 0x12 }, resized({ 5 }, 36), {}, 1);
	for (int opcode = 0; opcode < 256; opcode++) {
		if (opcode == reserved[0])
			continue;
		answers(u8(opcode), std::count(disk.begin(), disk.end(), opcode));
		answers(u8(opcode), std::count(optical.begin(), optical.end(), opcode), 1);
	}
	for (const char *command : { "9e 10", "9e 12", "a3 0c" })
		answers(hex(command), true);
	for (const char *command : { "9e 11", "9f 11", "2f 02", "4d 01" })
		answers(hex(command), false);
}

TEST_F(UsbReadOnlyStorage, AWriteLosesItsDataAndBlamesProtection)
{
	plug_disk(BULK_ONLY);
	passes(read, zeros(512));
	for (const Bytes &command : { write, read }) {
		changes(OUT, wrapper(command, 31, false),
			resized(wrapper(command, 0, false), 15) + reserved);
		expect(OUT, wrapper(read, 512), lost);
		expect(IN, status(true));
		passes({ 0x03 }, invalid, write_protected);
		passes({ 0x03 }, invalid);
	}
	changes(OUT, wrapper(write, 512), resized(wrapper(write, 512), 15) + reserved);
}

TEST_F(UsbReadOnlyStorage, OnlyOneWholeWrapperIsACommand)
{
	const Bytes whole = wrapper(read, 512);

	plug_disk(BULK_ONLY);
	passes(read, zeros(512));
	for (const Bytes &data : { resized(whole, 15), resized(read, 16), whole * 2,
				   resized(whole, 512), whole + text("x"), patched(whole, 14, 17) })
		expect(OUT, data, lost);
	EXPECT_THAT(send(device.interrupt(PERIODIC, whole)), lost);
	expect(OUT, whole + zeros(1));
}

TEST_F(UsbReadOnlyStorage, ModeSenseSaysWriteProtected)
{
	plug_disk(BULK_ONLY);
	passes({ 0x1a }, hex("03 00 10 00"), hex("03 00 90"));
	passes({ 0x5a }, resized({ 0, 6 }, 8), hex("00 06 00 80"));
	passes({ 0x1a }, hex("03 00"));
	for (bool stalled : { true, false }) {
		expect(OUT, wrapper({ 0x1a }, 192));
		if (stalled) {
			EXPECT_THAT(send(usb::failed(device.bulk(IN, {}, 192), -EPIPE)), Allowed());
		}
		expect(IN, status(true));
	}
	for (const Bytes &lookalike :
	     { wrapper({ 0x1a }, 4), hex("03 00 00 00"), status(), wrapper(write, 512, false) })
		passes(read, resized(lookalike, 512));
}

TEST_F(UsbReadOnlyStorage, RecoversFromBeingLoadedAmidAWrite)
{
	for (const Packets &recovery :
	     { device.bulk(IN, status()), device.control(0x21, 0xff), device.configure() }) {
		describe(BULK_ONLY);
		expect(OUT, zeros(512), lost);
		expect(OUT, wrapper(read, 512));
		expect(OUT, wrapper(read, 512), lost);
		EXPECT_THAT(send(recovery), Allowed());
		passes(read, zeros(512));
	}
}

TEST_F(UsbReadOnlyStorage, UasWithoutStreams)
{
	plug_disk(UAS);
	expect(COMMANDS, command_unit(read, 1));
	expect(COMMANDS, command_unit({ 0x1a }, 2));
	changes(COMMANDS, command_unit(write, 3), command_unit(reserved, 3));
	expect(STATUS, hex("06 00 0001"));
	expect(STATUS, hex("06 00 0002"));
	expect(IN, resized(sense_unit(3, invalid), 512));
	expect(STATUS, sense_unit(1, invalid));
	changes(IN, hex("03 00 00 00"), hex("03 00 80"));
	expect(STATUS, sense_unit(2));
	changes(STATUS, sense_unit(3, invalid),
		resized(sense_unit(3, invalid), 16) + write_protected);
	expect(COMMANDS, resized(hex("05 00 0004 08"), 16));
	expect(COMMANDS, command_unit(read) + command_unit(write), lost);
	expect(OUT, resized(command_unit(read), 512), lost);
}

TEST_F(UsbReadOnlyStorage, CommandsByControlRequest)
{
	auto request = [&](const Bytes &command) {
		return send(device.control(0x21, 0, 0, 0, command));
	};

	plug_disk(CBI);
	EXPECT_THAT(request(resized({ 0x5a }, 12)), Allowed());
	changes(IN, zeros(8), hex("00 00 00 80"));
	EXPECT_THAT(request(read), Allowed());
	expect(IN, zeros(512));
	EXPECT_THAT(request(hex("1d 04") + u8(0xff) * 10), Allowed());
	for (const Bytes &command : { write, resized(hex("04 17"), 12), resized(hex("1d 04"), 12) })
		EXPECT_THAT(request(command), DroppedFor("command that may write"));
	expect(OUT, zeros(512), lost);
}

TEST_F(UsbReadOnlyStorage, OtherRequests)
{
	const std::string writes = "request that may write to a storage device";
	auto request = [&](uint8_t type, uint8_t number, uint8_t index) {
		return reason(device.control(type, number, 0, index, text("x")));
	};

	for (bool composite : { false, true }) {
		plug_disk(BULK_ONLY, usb::interface(1, VENDOR) * composite);
		EXPECT_THAT(send(device.control(0xa1, 0xfe, 0, 0, { 0 }) +
				 device.control(USB_RECIP_ENDPOINT, USB_REQ_CLEAR_FEATURE, 0, IN) +
				 device.control(0, USB_REQ_SET_SEL, 0, 0, zeros(6))),
			    Allowed());
		EXPECT_EQ((Reasons{ request(0x41, 1, 0), request(0x21, 0xfd, 0),
				    request(0x42, 1, OUT) }),
			  Reasons(3, writes));
		EXPECT_EQ((Reasons{ request(0x40, 1, 0), request(0, 7, 0), request(0x41, 1, 1) }),
			  Reasons(3, composite ? "" : writes));
	}
}
