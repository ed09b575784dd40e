// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcperf: the choice of a role, and the exit status.
#include "job.h"
#include "pair.h"

namespace mrcperf {
namespace {

// Returns what went wrong, or nothing.
std::string run(const Options &options, Report &report)
{
	try {
		(is_collective(options.command) ? run_collective :
						  run_pair)(options, Device(options), report);
		return {};
	} catch (const std::exception &error) {
		return error.what();
	}
}

} // namespace
} // namespace mrcperf

int main(int argc, char **argv)
{
	const mrcperf::Options options = mrcperf::parse_options(argc, argv);
	mrcperf::Report report(options);
	const std::string error = mrcperf::run(options, report);

	report.finish(error);
	if (fflush(stdout) || ferror(stdout)) {
		perror("mrcperf: cannot write the results");
		return 1;
	}
	return !error.empty();
}
