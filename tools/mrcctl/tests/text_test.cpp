// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The forms in which mrcctl reads and prints values.
#include <gtest/gtest.h>

#include "text.h"

namespace mrcctl {
namespace {

using Cases = std::initializer_list<std::pair<const char *, const char *>>;

// Each text is printed as the second of its pair, which parses back; or, with null, is refused.
template <typename Reprint>
void expect_forms(Reprint reprint, Cases cases)
{
	for (const auto &[text, printed] : cases) {
		SCOPED_TRACE(text);
		if (!printed) {
			EXPECT_THROW(reprint(text), UsageError);
			continue;
		}
		EXPECT_EQ(reprint(text), printed);
		EXPECT_EQ(reprint(printed), printed);
	}
}

// clang-format off
TEST(Text, Numbers)
{
	expect_forms([](auto text) { return hex(parse_number("n", text, 1, UINT64_MAX)).text; },
		     { { "010", "0xa" }, { "0XfF", "0xff" },
		       { "18446744073709551615", "0xffffffffffffffff" },
		       { "18446744073709551616", nullptr }, { "0", nullptr }, { "-1", nullptr },
		       { "0x", nullptr }, { "1.0", nullptr }, { "", nullptr } });
}

TEST(Text, Times)
{
	expect_forms([](auto text) { return exact_time(parse_time("t", text, UINT32_MAX)).text; },
		     { { "12 US", "12us" }, { "12\u00b5s", "12us" }, { "0.0015s", "1500us" },
		       { "0x10ms", "16ms" }, { "0", "0" }, { "4.294967295s", "4294967295ns" },
		       { "4.294967296s", nullptr }, { "12", nullptr }, { "0.5ns", nullptr },
		       { "0.001ns", nullptr }, { "-1us", nullptr }, { "1e3us", nullptr },
		       { "1.2.3s", nullptr }, { "us", nullptr } });
	EXPECT_EQ(rounded_time(1'234'567).text, "1.23ms");
	EXPECT_EQ(rounded_time(123'456).text, "123us");
}

TEST(Text, Sizes)
{
	expect_forms([](auto text) { return exact_size(parse_size("s", text, 1 << 30)).text; },
		     { { "65536", "64KiB" }, { "1.5m", "1536KiB" }, { "2kB", "2000" },
		       { "0x1B", "27" }, { "1G", "1GiB" }, { "1025M", nullptr }, { "0.1K", nullptr },
		       { "1Kbit", nullptr } });
}

TEST(Text, Ratios)
{
	expect_forms([](auto text) { return ratio(parse_ratio("r", text, 1)).text; },
		     { { "80%", "0.8" }, { ".25", "0.25" }, { "1.0", "1" }, { "0", "0" },
		       { "0.0000001", "0.00002" }, { "1.01", nullptr }, { "nan", nullptr } });
	for (uint32_t units = 0; units <= MRCNL_RATIO_ONE; units++)
		ASSERT_EQ(parse_ratio("r", ratio(units).text, 1), units);
}

TEST(Text, Prefixes)
{
	expect_forms([](auto text) { return prefix_text(parse_prefix("p", text)); },
		     { { "FD00:0::/8", "fd00::/8" }, { "::/0", "::/0" }, { "0.0.0.0/0", "0.0.0.0/0" },
		       { "192.0.2.1", "192.0.2.1/32" }, { "::ffff:192.0.2.0/120", "192.0.2.0/24" },
		       { "192.0.2.1/24", nullptr }, { "192.0.2.0/33", nullptr }, { "fd00::/", nullptr },
		       { "192.0.2", nullptr }, { "1234", nullptr }, { "", nullptr } });
}

TEST(Text, Evs)
{
	auto of_width = [](unsigned bits) {
		return [bits](auto text) { return ev_text(parse_ev("ev", text, bits), bits); };
	};

	expect_forms(of_width(6), { { "16/42", "16/0x2a" }, { "Empty", "empty" }, { "1/64", nullptr },
				    { "0/1", nullptr }, { "17/1", nullptr }, { "1", nullptr } });
	expect_forms(of_width(0), { { "1/0", "1/0x0" }, { "1/1", nullptr } });
	expect_forms(of_width(64), { { "1/fcbb:bb00:1:2::", "1/0xfcbbbb0000010002" },
				     { "1/fcbb::1", nullptr } });
	expect_forms(of_width(256), { { "2/FCBB::", "2/fcbb::,::" }, { "1/5", nullptr },
				      { "1/::1,::2,::3", nullptr } });
	EXPECT_EQ(parse_ev("ev", "1/42", 6).value[0], 42 << 2);
}
// clang-format on

} // namespace
} // namespace mrcctl
