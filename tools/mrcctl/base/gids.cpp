// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "gids.h"

#include <arpa/inet.h>

#include <fstream>
#include <string>

namespace mrcctl {

std::vector<Gid> routable_gids(const char *dev)
{
	const std::string folder = std::string("/sys/class/infiniband/") + dev + "/ports/1/";
	std::vector<Gid> gids;

	for (Gid gid = {};; gid.index++) {
		const std::string index = std::to_string(gid.index);
		std::ifstream file(folder + "gids/" + index);
		std::string text;

		if (!file)
			return gids;
		std::getline(std::ifstream(folder + "gid_attrs/ndevs/" + index), gid.netdev);
		if (file >> text && inet_pton(AF_INET6, text.c_str(), &gid.address) == 1 &&
		    !IN6_IS_ADDR_UNSPECIFIED(&gid.address) && !IN6_IS_ADDR_LINKLOCAL(&gid.address))
			gids.push_back(gid);
	}
}

} // namespace mrcctl
