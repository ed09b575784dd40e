// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any bytes as a configuration file: they are refused with an Error, or survive being saved.
#include <stdexcept>

#include "plan.h"
#include "settings.h"

using namespace mrcctl::config;

extern "C" int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
	Config config;

	try {
		config = parse({ bytes, size });
	} catch (const Error &) {
		return 0;
	}

	const std::string saved = to_yaml(config);
	const Config again = parse(saved);

	if (to_yaml(again) != saved || again.size() != config.size())
		throw std::logic_error("a saved file means something else:\n" + saved);
	for (size_t i = 0; i < config.size(); i++) {
		if (!plan(config[i], again[i], {}).empty())
			throw std::logic_error("a saved file calls for changes:\n" + saved);
		plan(Device(mrcctl::defaults_of<mrcnl_dev>()), config[i], {});
		plan(config[i], config[(i + 1) % config.size()], {});
	}
	return 0;
}
