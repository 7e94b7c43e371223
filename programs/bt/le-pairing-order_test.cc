// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct BtLePairingOrder : BtFixture {
	enum Code : uint8_t {
		ENCRYPT, /* an event, where the others are SMP's commands */
		REQUEST,
		RESPONSE,
		CONFIRM,
		RANDOM,
		FAILED,
		KEY,
		PUBLIC_KEY = 12,
		DHKEY_CHECK,
	};
	/* The steps' directions are the peripheral's. */
	using Step = std::pair<Direction, Code>;
	using Steps = std::vector<Step>;

	struct Method {
		const char *name;
		bool secure_connections;
		Steps steps;
	};

	static Steps join(std::initializer_list<Steps> parts, int times = 1)
	{
		Steps all;

		while (times--)
			for (const Steps &part : parts)
				all.insert(all.end(), part.begin(), part.end());
		return all;
	}

	static Steps both(Code code)
	{
		return { { RX, code }, { TX, code } };
	}

	const Steps start = { { RX, REQUEST }, { TX, RESPONSE } };
	const Steps round = join({ both(CONFIRM), both(RANDOM) });
	const Steps ending = { { RX, ENCRYPT }, { TX, KEY }, { RX, KEY } };

	Method secure(const char *name, const Steps &proof) const
	{
		return { name, true,
			 join({ start, both(PUBLIC_KEY), proof, both(DHKEY_CHECK), ending }) };
	}

	const Method legacy = { "legacy", false, join({ start, round, ending }) };
	const Method just_works = secure("just works", join({ { { TX, CONFIRM } }, both(RANDOM) }));
	const Method passkey = secure("passkey", join({ round }, 20));
	const Method out_of_band = secure("out of band", both(RANDOM));

	/* The indexes of the steps that are dropped on a new link. With @mirrored, we start. */
	std::vector<size_t> dropped(bool secure_connections, const Steps &steps,
				    bt::Role role = bt::PERIPHERAL, bool mirrored = false)
	{
		uint8_t requirements = secure_connections ? 9 : 1;
		std::vector<size_t> indexes;

		send(link.connect_le(role));
		for (size_t i = 0; i < steps.size(); i++) {
			auto [direction, code] = steps[i];
			Packets command = link.frame((direction == RX) != mirrored ? RX : TX,
						     bt::SMP,
						     { code, 3, 0, requirements, 16, 1, 1 });

			if (send(code == ENCRYPT ? link.encrypt() : command).dropped())
				indexes.push_back(i);
		}
		return indexes;
	}

	void SetUp() override
	{
		load("bt/le-pairing-order");
	}
};

TEST_F(BtLePairingOrder, EachMethodPassesFromEitherSideAndAgain)
{
	for (const auto &[name, secure, steps] : { legacy, just_works, passkey, out_of_band }) {
		const Steps attempts =
			join({ { steps[0], steps[1], steps[2], { TX, FAILED } }, steps, steps });

		EXPECT_THAT(dropped(secure, attempts), testing::IsEmpty()) << name;
		EXPECT_THAT(dropped(secure, attempts, bt::CENTRAL, true), testing::IsEmpty())
			<< name;
	}
}

TEST_F(BtLePairingOrder, OnlyTheCentralMayStart)
{
	EXPECT_THAT(dropped(false, { { TX, REQUEST } }), testing::ElementsAre(0));
}

TEST_F(BtLePairingOrder, APeerThatOnlyOffersSecureConnectionsMayPair)
{
	EXPECT_THAT(dropped(true, legacy.steps), testing::IsEmpty());
}

TEST_F(BtLePairingOrder, AStepLeftOutOrRepeatedIsDropped)
{
	for (const auto &[name, secure, steps] : { legacy, just_works }) {
		for (size_t i = 0; i < steps.size() - 2; i++) {
			Steps without = steps, twice = steps;
			bool optional = secure && steps[i].second == CONFIRM;

			SCOPED_TRACE(testing::Message() << name << ", step " << i);
			without.erase(without.begin() + i);
			twice.insert(twice.begin() + i, steps[i]);
			EXPECT_EQ(dropped(secure, without).empty(), optional);
			if (steps[i].second != ENCRYPT) {
				EXPECT_THAT(dropped(secure, twice), testing::ElementsAre(i + 1));
			}
		}
	}
}
