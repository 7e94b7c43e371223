/* SPDX-License-Identifier: GPL-2.0 */
/* What became of some packets, and the matchers for that. */
#pragma once

#include <gmock/gmock.h>
#include <lbm/test/packets.h>

namespace lbm::test
{

struct Verdict {
	lbm_test_outcome outcome = LBM_TEST_IGNORED;
	std::string filter, reason; /* of a drop */
	Bytes changed; /* the new payload, up to its last change */

	bool dropped() const
	{
		return outcome == LBM_TEST_DROPPED;
	}
};

inline std::ostream &operator<<(std::ostream &out, const Verdict &verdict)
{
	if (verdict.dropped())
		return out << "dropped by " << verdict.filter << ": " << verdict.reason;
	if (verdict.outcome == LBM_TEST_UNDECIDED)
		return out << "undecided: a filter depends on something that was not sent before";
	if (!verdict.changed.empty())
		return out << "changed to " << testing::PrintToString(verdict.changed);
	return out << (verdict.outcome == LBM_TEST_ALLOWED ? "allowed" : "wanted by no filter");
}

MATCHER(Allowed, "")
{
	return arg.outcome <= LBM_TEST_ALLOWED && arg.changed.empty();
}

/* Allowed, because no filter wants that kind of packet. */
MATCHER(Ignored, "")
{
	return arg.outcome == LBM_TEST_IGNORED;
}

MATCHER(Undecided, "")
{
	return arg.outcome == LBM_TEST_UNDECIDED;
}

MATCHER(Dropped, "")
{
	return arg.dropped();
}

/* The reason is a text, or a matcher such as HasSubstr(). */
MATCHER_P(DroppedFor, reason,
	  std::string(negation ? "not " : "") + "dropped for a reason that " +
		  testing::DescribeMatcher<std::string>(reason))
{
	return arg.dropped() && testing::Value(arg.reason, reason);
}

MATCHER_P(DroppedBy, filter, "")
{
	return arg.dropped() && arg.filter == filter;
}

/* The new payload, up to its last change. */
MATCHER_P(ChangedTo, bytes, "")
{
	return arg.outcome == LBM_TEST_ALLOWED && arg.changed == bytes;
}

}
