// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <gtest/gtest.h>

#include "model/proto.h"

extern "C" {
#include "proto/path/pairing.h"
}

namespace sim {
namespace {

struct Pairing : testing::Test {
	void all_answer(u8 ours, u8 theirs)
	{
		for (u8 from = 1; from <= ours; from++)
			for (u8 to = 1; to <= theirs; to++)
				mrc_pairing_answered(&pairing, from, to, true);
	}

	std::vector<int> partners(u8 planes, u32 ours_up = MRC_ALL_PLANES,
				  u32 theirs_up = MRC_ALL_PLANES)
	{
		mrc_pairing_match(&pairing, ours_up, theirs_up, &affinity);
		return { pairing.partner + 1, pairing.partner + 1 + planes };
	}

	mrc_pairing pairing{};
	mrc_affinity affinity{};
};

TEST_F(Pairing, GivesEachPlaneAPortOfItsOwnWithTheBestPairFirst)
{
	all_answer(3, 3);
	affinity.of[1][3] = 20;
	affinity.of[2][3] = 30;
	affinity.of[3][1] = 10;
	EXPECT_EQ(partners(4), (std::vector{ 2, 3, 1, 0 }));
	EXPECT_EQ(pairing.sharing, 0);
}

TEST_F(Pairing, APlaneThatIsLeftOverSharesAPortAndGoesOnAsking)
{
	all_answer(2, 1);
	EXPECT_EQ(partners(2), (std::vector{ 1, 1 }));
	EXPECT_TRUE(mrc_pairing_is_content(&pairing, 1));
	EXPECT_FALSE(mrc_pairing_is_content(&pairing, 2));
}

TEST_F(Pairing, ThePortsThatAreLeftAtEitherEndFindEachOther)
{
	all_answer(2, 2);
	affinity.of[1][1] = affinity.of[2][2] = 30;
	EXPECT_EQ(partners(2), (std::vector{ 1, 2 }));
	EXPECT_EQ(partners(2, plane_bit(2), plane_bit(1))[1], 1);
}

TEST_F(Pairing, APortIsNotUsedUntilItTakesOurPackets)
{
	mrc_pairing_answered(&pairing, 1, 5, false);
	EXPECT_EQ(partners(1)[0], 0);
	EXPECT_EQ(mrc_pairing_proven(&pairing), plane_bit(5));
	EXPECT_TRUE(mrc_pairing_waits(&pairing));
	mrc_pairing_answered(&pairing, 1, 5, true);
	EXPECT_EQ(partners(1)[0], 5);
	EXPECT_FALSE(mrc_pairing_waits(&pairing));
}

TEST_F(Pairing, APortIsForgottenAfterFiveChecksWithNoAnswer)
{
	all_answer(1, 1);
	for (int check = 0; check < 5; check++) {
		ASSERT_EQ(partners(1)[0], 1);
		mrc_pairing_check(&pairing, plane_bit(1));
	}
	EXPECT_EQ(partners(1)[0], 1);
	mrc_pairing_check(&pairing, plane_bit(1));
	EXPECT_EQ(partners(1)[0], 0);
	EXPECT_EQ(mrc_pairing_proven(&pairing), 0);
}

} // namespace
} // namespace sim
