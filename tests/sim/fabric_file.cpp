// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fabric_file.h"

#include <algorithm>
#include <bit>

#include "document.h"
#include "fabric/design.h"
#include "file.h"

namespace sim {

FabricFile::FabricFile(const std::string &path)
{
	using namespace mrcctl;

	fabric::Design design;

	try {
		design = fabric::parse(config::read_file(path, config::max_file_size));
	} catch (const std::runtime_error &error) {
		throw std::runtime_error(path + ": " + error.what());
	}

	planes = design.planes;
	leaves = design.leaves;
	spines = design.spines;
	for (const fabric::Host &host : design.hosts)
		host_leaves.push_back(host.leaf);
	rate = design.rate;
	delay = design.delay;
	ecn_min = design.ecn_min;
	ecn_max = design.ecn_max;
	ip_headers = design.ip_headers();
	pmtu = std::bit_floor(design.full_packet() - ip_headers - fabric::transport_headers);
	packet = pmtu + ip_headers + fabric::transport_headers;
	ecn = design.ecn;
	trimming = design.trimming;
	ipv4 = design.ipv4();
	names_spines = design.mode != fabric::Mode::ecmp;
}

} // namespace sim
