// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether a plane's card takes MRC's packets for RoCE v2, which has the same UDP port. Such a
// card never shows them to Linux, so no counter and no capture tells of it.
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "checks.h"

namespace mrcctl::doctor {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t roce_port = 4791;
// The one that the MRC specification prints.
constexpr uint32_t other_port = 4971;

struct Card {
	std::string name;
	std::string driver;
	// As devlink names it.
	std::string handle;
	// Those for which it has a GID of RoCE v2. With RoCE turned off it has none.
	std::set<std::string> netdevs;
};

// Nothing if the folder cannot be read.
fs::directory_iterator entries_of(const fs::path &folder)
{
	std::error_code ignored;

	return { folder, ignored };
}

std::string target_of(const fs::path &link)
{
	std::error_code ignored;

	return fs::read_symlink(link, ignored).filename();
}

// An mrc device, and rxe, which has the file "parent", can show the driver of their netdev's card.
std::vector<Card> roce_cards(Kernel &kernel)
{
	const std::vector<mrcnl_dev> ours = kernel.list(mrcnl_list_devs, nullptr);
	std::vector<Card> cards;

	for (const fs::path &device : entries_of("/sys/class/infiniband")) {
		Card card = { device.filename(),
			      target_of(device / "device/driver"),
			      target_of(device / "device/subsystem") + "/" +
				      target_of(device / "device"),
			      {} };

		if (card.driver.empty() || !read_line(device / "parent").empty() ||
		    std::ranges::count(ours, card.name, &mrcnl_dev::dev))
			continue;
		for (const fs::path &port : entries_of(device / "ports"))
			for (const fs::path &type : entries_of(port / "gid_attrs/types"))
				if (read_line(type) == "RoCE v2")
					card.netdevs.insert(read_line(port / "gid_attrs/ndevs" /
								      type.filename()));
		cards.push_back(card);
	}
	return cards;
}

bool is_under_plane(const Card &card, const Links &links, const mrcnl_plane &plane)
{
	for (const Link *link = &links[plane.ifindex]; link->ifindex; link = &links[link->lower]) {
		auto is_its_port = [&](const Link &port) {
			return port.master == link->ifindex && card.netdevs.contains(port.name);
		};

		if (card.netdevs.contains(link->name) ||
		    std::ranges::any_of(links.all(), is_its_port))
			return true;
	}
	return false;
}

void add_card(Check &check, const Card &card, const mrcnl_plane &plane)
{
	const bool is_known = card.driver.starts_with("mlx5_core");
	std::string remedy =
		fmt::format("mrcctl dev set {} udp-port {}, and the same on every peer; or, if "
			    "nothing uses RoCE there, ",
			    plane.dev, other_port);

	if (is_known)
		remedy += fmt::format(
			"\"devlink dev param set {0} name enable_roce value false cmode "
			"driverinit && devlink dev reload {0}\", which resets the port",
			card.handle);
	else
		remedy += "turn it off in the card";
	check.add(is_known ? Status::fault : Status::warning,
		  fmt::format("the card of {} has RoCE on, as {}, and {} UDP port {} for itself",
			      plane_name(plane), card.name, is_known ? "keeps" : "may keep",
			      roce_port),
		  remedy);
}

} // namespace

void check_roce(Kernel &kernel, const Device &device, const Links &links, Findings &findings)
{
	Check check(findings, "roce", device.dev.dev);

	if (device.dev.udp_port == roce_port)
		for (const Card &card : roce_cards(kernel))
			for (const mrcnl_plane &plane : device.planes)
				if (is_under_plane(card, links, plane))
					add_card(check, card, plane);
	check.finish(fmt::format("no card takes UDP port {} for RoCE", device.dev.udp_port));
}

} // namespace mrcctl::doctor
