// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrc-sim, as a user runs it on a fabric file.
#include <cstdio>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace {

// The file has 8 hosts on 2 planes, and then `more`.
std::string run(const std::string &arguments, const std::string &more)
{
	const std::string command = "'" MRC_SIM "' " + arguments +
				    " --file - 2>&1 <<END\nversion: 1\nplanes: 2\nleaves: 2\n"
				    "spines: 4\nhosts-per-leaf: 4\n" +
				    more + "\nEND";
	FILE *pipe = popen(command.c_str(), "r");
	std::string output;

	for (int c; (c = std::fgetc(pipe)) != EOF;)
		output += static_cast<char>(c);
	pclose(pipe);
	return output;
}

nlohmann::json result(const std::string &arguments, const std::string &more)
{
	return nlohmann::json::parse(run(arguments + " --json", more));
}

TEST(FabricFile, APermutationFillsEachMode)
{
	for (const std::string mode : { "ecmp", "stev", "srv6" }) {
		const nlohmann::json outcome = result("permutation", "mode: " + mode);

		EXPECT_EQ(outcome["flows"].size(), 8U);
		EXPECT_GT(outcome["share"], 0.9) << mode;
		EXPECT_LT(outcome["share"], 1.01) << mode;
	}
}

TEST(FabricFile, GivesTheRateTheHeadersAndTheMtu)
{
	// Ethernet, IPv6 twice, UDP, the headers of a WRITE, and the ICRC.
	constexpr double headers = 14 + 2 * 40 + 8 + 32 + 4;

	EXPECT_NEAR(result("flow", "mode: srv6\nrate: 25G\nmtu: 1500")["ceiling_bps"],
		    2 * 25e9 * 1024 / (1024 + headers), 1);
}

TEST(FabricFile, GivesTheQueues)
{
	const nlohmann::json marking = result("incast", "mode: ecmp")["counters"];
	const nlohmann::json trimming =
		result("incast", "mode: ecmp\necn: off\ntrimming: on")["counters"];

	EXPECT_TRUE(marking["ev_skip_ecn"] > 0 && marking["resend_trimmed"] == 0);
	EXPECT_TRUE(trimming["ev_skip_ecn"] == 0 && trimming["resend_trimmed"] > 0);
}

TEST(FabricFile, ASilentSpineCostsFewEvsWhereEvsNameTheirSpines)
{
	const nlohmann::json outcome = result("silent-spine --duration 1ms", "mode: srv6");

	EXPECT_GE(outcome["counters"]["ev_bad_loss"], 1);
	EXPECT_LE(outcome["counters"]["ev_bad_loss"], 4);
	EXPECT_GT(outcome["share"], 0.9);
}

TEST(FabricFile, IsRefusedWithItsCause)
{
	EXPECT_PRED_FORMAT2(testing::IsSubstring, "line 6: mode must be", run("flow", "mode: rip"));
	EXPECT_PRED_FORMAT2(testing::IsSubstring, "too few hosts",
			    run("incast --senders 8", "mode: ecmp"));
	EXPECT_PRED_FORMAT2(testing::IsSubstring, "excludes", run("flow --planes 3", "mode: ecmp"));
}

} // namespace
