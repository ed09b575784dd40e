// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any bytes as a fabric file: they are refused with an Error, or give files that apply takes.
#include <stdexcept>

#include "fabric/files.h"

using namespace mrcctl;

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
	constexpr size_t most_ports = 200;
	fabric::Design design;

	try {
		design = fabric::parse({ bytes, size });
	} catch (const config::Error &) {
		return 0;
	}
	if (design.planes * (design.hosts.size() + size_t{ design.leaves } * design.spines) >
	    most_ports)
		return 0;
	fabric::generate(design, [](const std::string &path, std::string_view content) {
		if (path.starts_with('/') || path.find("/../") != std::string::npos)
			throw std::logic_error("a file lies outside the folder: " + path);
		if (path.ends_with("/mrc.yaml"))
			config::parse(content);
	});
	return 0;
}
