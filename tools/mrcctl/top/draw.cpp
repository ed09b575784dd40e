// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Lays a snapshot out for a terminal.
#include <array>
#include <map>

#include <fmt/core.h>

#include "settings.h"
#include "snapshot.h"

namespace mrcctl::top {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view traffic_layout = "{:>5} {:>6} {:>6} {:>6} {:>6} {:>3}";
constexpr size_t grid_indent = 6;

std::string rate_text(uint64_t bits_per_second)
{
	constexpr const char *units[] = { "b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s" };
	auto value = static_cast<double>(bits_per_second);
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < std::size(units); unit++)
		value /= 1000;
	return fmt::format("{:.{}f} {}", value, unit ? 1 : 0, units[unit]);
}

std::string traffic_heading()
{
	return fmt::format(traffic_layout, "SHARE", "RTT", "MARKS", "TRIMS", "RESENT", "BAD");
}

std::string traffic_text(const Snapshot &snapshot, const PlaneTraffic &traffic)
{
	return fmt::format(traffic_layout, fmt::format("{:.0f}%", 100 * traffic.share),
			   traffic.rtt() ? rounded_time(traffic.rtt()).text : "-",
			   snapshot.per_second(traffic.marked),
			   snapshot.per_second(traffic.trimmed),
			   snapshot.per_second(traffic.resent), traffic.bad_evs);
}

Lines plane_lines(const Snapshot &snapshot)
{
	// The netdev comes last, as a narrow screen can best do without it.
	constexpr std::string_view layout = "{:>5} {:6} {:>10} {:>10} {}  {}";
	Lines lines = { "", fmt::format(layout, "PLANE", "STATE", "TX", "RX", traffic_heading(),
					"NETDEV") };
	Rates total;

	for (const PlaneView &view : snapshot.planes) {
		total.tx += view.rates.tx;
		total.rx += view.rates.rx;
	}
	lines[0] = fmt::format("{}: tx {}, rx {}, {} QP{}", snapshot.dev, rate_text(total.tx),
			       rate_text(total.rx), snapshot.qps.size(),
			       snapshot.qps.size() == 1 ? "" : "s");

	for (const auto &[plane, rates, traffic] : snapshot.planes)
		lines.push_back(fmt::format(layout, plane.number,
					    plane.denied ? "denied" :
							   name_of(plane.state, link_state_names),
					    rate_text(rates.tx), rate_text(rates.rx),
					    traffic_text(snapshot, traffic), plane.netdev));
	return lines;
}

// Those that suffer most come first.
Lines peer_lines(const Snapshot &snapshot, size_t room)
{
	constexpr std::string_view layout = "{:>5} {:>9} {}  {}";
	std::multimap<std::array<uint64_t, 3>, std::string, std::greater<>> rows;
	Lines lines = { "", fmt::format(layout, "PLANE", "PACKETS", traffic_heading(), "PEER") };

	for (const auto &[peer, ways] : snapshot.traffic.peers)
		for (const auto &[plane, traffic] : ways)
			rows.emplace(std::array{ traffic.resent, traffic.bad_evs, traffic.rtt() },
				     fmt::format(layout, plane, snapshot.per_second(traffic.sent),
						 traffic_text(snapshot, traffic), peer));
	for (auto row = rows.begin(); row != rows.end() && lines.size() < room; ++row)
		lines.push_back(row->second);
	return lines.size() > 2 ? lines : Lines();
}

Lines qp_lines(const Snapshot &snapshot, size_t room)
{
	constexpr std::string_view layout = "{:>8} {:>11} {:>11} {:>8} {:>8} {:>8} {:>4}  {}";
	Lines lines = { "", fmt::format(layout, "QP", "TX", "RX", "RTT", "WINDOW", "RESENT/S",
					"BAD", "PEER") };

	for (const auto &[qp, rates, resent] : snapshot.qps) {
		if (lines.size() >= room)
			break;
		lines.push_back(fmt::format(layout, qp.qpn, rate_text(rates.tx),
					    rate_text(rates.rx),
					    qp.rtt ? rounded_time(qp.rtt).text : "-",
					    fmt::format("{}KiB", qp.cwnd / 1024), resent,
					    qp.bad_evs, address_text(qp.remote)));
	}
	return lines;
}

std::string coloured(std::string_view symbols)
{
	static const std::map<char, int> colours = {
		{ 'o', 32 }, { 's', 33 }, { 'X', 31 }, { 'D', 35 }, { '.', 90 }
	};
	std::string text;
	char last = 0;

	for (char symbol : symbols) {
		if (symbol != last)
			text += fmt::format("\033[{}m", colours.at(symbol));
		text += last = symbol;
	}
	return text + "\033[0m";
}

Lines grid_lines(const Snapshot &snapshot, const Screen &screen)
{
	size_t width = std::max(screen.columns, grid_indent + 1) - grid_indent;
	std::map<uint32_t, std::string> planes;
	Lines lines;

	if (snapshot.evs.empty())
		return lines;
	lines = { "", fmt::format("EVs of QP {}: o good, s skipped, X bad, D denied, . spare",
				  snapshot.ev_qpn)
			      .substr(0, screen.columns) };

	for (const mrcnl_qp_ev &ev : snapshot.evs)
		planes[ev.plane] += ev_symbol(ev);
	for (const auto &[plane, symbols] : planes) {
		for (size_t at = 0; at < symbols.size(); at += width) {
			std::string row = symbols.substr(at, width);

			lines.push_back(fmt::format("{:>5} {}", at ? "" : std::to_string(plane),
						    screen.colour ? coloured(row) : row));
		}
	}
	return lines;
}

} // namespace

char ev_symbol(const mrcnl_qp_ev &ev)
{
	switch (ev.state) {
	case MRC_PATH_STATE_SKIP:
		return 's';
	case MRC_PATH_STATE_BAD:
		return 'X';
	case MRC_PATH_STATE_DENIED:
		return 'D';
	default:
		return ev.active ? 'o' : '.';
	}
}

std::vector<std::string> draw(const Snapshot &snapshot, const Screen &screen)
{
	Lines lines = plane_lines(snapshot), grid = grid_lines(snapshot, screen);
	size_t left = screen.rows - std::min(screen.rows, lines.size());

	// The peers and QPs get what the grid leaves, and at least half.
	left -= std::min(left / 2, grid.size());

	Lines peers = peer_lines(snapshot, left - std::min(left / 2, snapshot.qps.size() + 2));
	Lines qps = qp_lines(snapshot, left - peers.size());

	lines.insert(lines.end(), peers.begin(), peers.end());
	lines.insert(lines.end(), qps.begin(), qps.end());
	for (std::string &line : lines)
		line.resize(std::min(line.size(), screen.columns));
	lines.insert(lines.end(), grid.begin(), grid.end());
	lines.resize(std::min(lines.size(), screen.rows));
	return lines;
}

} // namespace mrcctl::top
