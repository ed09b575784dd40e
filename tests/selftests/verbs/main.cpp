// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs the tests in a lab guest, and reports in TAP.
#include <gtest/gtest.h>

#include <sstream>

namespace {

// The debug kernel is slow and is there to watch the driver. Unless given a filter, it leaves
// to the stock one what tests user space, and the second type where both take the same code.
constexpr char debug_kernel_filter[] = "-Mrcperf*:Batches.*:Channels.*/mrc:Cqs.*/mrc:Posts.*/mrc:"
				       "Rings.*/mrc:States.*/mrc:Device.HasAsMany*:"
				       "Device.IsFollowed*:Idle.*:Counts.*:Clean/*";
// Only the debug kernel can be made to fail them.
constexpr char stock_kernel_filter[] = "-Allocations.*";

class TapListener : public testing::EmptyTestEventListener {
	void OnTestIterationStart(const testing::UnitTest &all, int) override
	{
		printf("1..%d\n", all.test_to_run_count());
		number_ = 0;
	}

	void OnTestPartResult(const testing::TestPartResult &part) override
	{
		std::istringstream message(part.message());

		if (part.file_name())
			printf("# %s:%d:\n", part.file_name(), part.line_number());
		for (std::string line; std::getline(message, line);)
			printf("#   %s\n", line.c_str());
	}

	void OnTestEnd(const testing::TestInfo &test) override
	{
		const long seconds = test.result()->elapsed_time() / 1000;

		printf("%s %d - %s.%s\n", test.result()->Passed() ? "ok" : "not ok", ++number_,
		       test.test_suite_name(), test.name());
		if (seconds >= 2)
			printf("#   took %ld s\n", seconds);
	}

	int number_ = 0;
};

} // namespace

int main(int argc, char **argv)
{
	setvbuf(stdout, nullptr, _IOLBF, 0);
	if (const char *kernel = getenv("MRC_LAB_KERNEL"))
		GTEST_FLAG_SET(filter,
			       strcmp(kernel, "debug") ? stock_kernel_filter : debug_kernel_filter);
	testing::InitGoogleTest(&argc, argv);
	if (!getenv("MRC_GID_1") && !GTEST_FLAG_GET(list_tests)) {
		printf("Bail out! Run this in the lab: tools/lab/mrc-lab run -- %s\n", argv[0]);
		return 1;
	}
	unsetenv("MRC_QP_TYPE");

	auto &listeners = testing::UnitTest::GetInstance()->listeners();
	delete listeners.Release(listeners.default_result_printer());
	listeners.Append(new TapListener);
	return RUN_ALL_TESTS();
}
