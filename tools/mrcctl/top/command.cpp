// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl top: samples devices in a loop, for a terminal, a pipe or as JSON.
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <map>

#include <fmt/core.h>

#include "command.h"
#include "settings.h"
#include "snapshot.h"

namespace mrcctl {
namespace {

using namespace top;
using std::chrono::nanoseconds;

constexpr nanoseconds least_interval = std::chrono::milliseconds(10);

struct Options {
	const char *dev = nullptr;
	uint32_t qpn = 0;
	uint32_t count = 0; // 0 for ever
	nanoseconds interval = std::chrono::seconds(1);
};

Options parse(Arguments &args)
{
	Options options;

	while (!args.empty()) {
		if (args.accept("qp"))
			options.qpn = args.number("qp", 1, 0xffffff);
		else if (args.accept("count"))
			options.count = args.number("count", 1, UINT32_MAX);
		else if (args.accept("interval"))
			options.interval = args.time("interval");
		else if (!options.dev)
			options.dev = args.name("DEV");
		else
			args.expect_end();
	}
	if (options.interval < least_interval)
		throw UsageError("the interval is at least 10ms");
	return options;
}

// Takes the screen, and keys as they are typed, for as long as it lives.
class Terminal {
public:
	Terminal() : has_keys_(!tcgetattr(STDIN_FILENO, &saved_))
	{
		termios raw = saved_;

		raw.c_lflag &= ~(ICANON | ECHO);
		if (has_keys_)
			tcsetattr(STDIN_FILENO, TCSANOW, &raw);
		fmt::print("\033[?1049h\033[?25l");
	}

	Terminal(const Terminal &) = delete;
	Terminal &operator=(const Terminal &) = delete;

	~Terminal()
	{
		std::fputs("\033[?25h\033[?1049l", stdout);
		std::fflush(stdout);
		if (has_keys_)
			tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
	}

	static Screen screen()
	{
		winsize size = {};

		if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
			size = { 24, 80, 0, 0 };
		return { size.ws_row, size.ws_col - 1U, !std::getenv("NO_COLOR") };
	}

	// False if the user has asked to quit.
	bool wait(Clock::time_point deadline) const
	{
		for (char key = 0; key != 'q';) {
			wait_until(deadline, has_keys_ ? STDIN_FILENO : -1);
			if (interrupted() || Clock::now() >= deadline)
				return true;
			if (has_keys_ && read(STDIN_FILENO, &key, 1) != 1)
				break;
		}
		return false;
	}

private:
	termios saved_ = {};
	bool has_keys_;
};

// The fields of `line`, and then the traffic.
Line with_traffic(Line line, const Snapshot &snapshot, const PlaneTraffic &traffic)
{
	line.insert(line.end(), { { "sent-per-second", snapshot.per_second(traffic.sent) },
				  { "share", percentage(traffic.share) },
				  { "rtt", rounded_time(traffic.rtt()) },
				  { "marked-per-second", snapshot.per_second(traffic.marked) },
				  { "trimmed-per-second", snapshot.per_second(traffic.trimmed) },
				  { "resent-per-second", snapshot.per_second(traffic.resent) },
				  { "bad-evs", traffic.bad_evs } });
	return line;
}

Record describe(const Snapshot &snapshot)
{
	Rows planes, peers, qps;
	std::map<uint32_t, std::string> symbols;

	for (const mrcnl_qp_ev &ev : snapshot.evs)
		symbols[ev.plane] += ev_symbol(ev);
	for (const auto &[plane, rates, traffic] : snapshot.planes)
		planes.lines.push_back(with_traffic(
			{ { "plane", uint64_t{ plane.number } },
			  { "state", std::string(name_of(plane.state, link_state_names)) },
			  { "tx-bps", rates.tx },
			  { "rx-bps", rates.rx },
			  { "evs", symbols[plane.number] } },
			snapshot, traffic));
	for (const auto &[peer, ways] : snapshot.traffic.peers)
		for (const auto &[plane, traffic] : ways)
			peers.lines.push_back(
				with_traffic({ { "peer", peer }, { "plane", uint64_t{ plane } } },
					     snapshot, traffic));
	for (const auto &[qp, rates, resent] : snapshot.qps)
		qps.lines.push_back({ { "qp", uint64_t{ qp.qpn } },
				      { "tx-bps", rates.tx },
				      { "rx-bps", rates.rx },
				      { "resent-per-second", resent } });
	return { Line{ { "dev", snapshot.dev },
		       { "ev-qp", uint64_t{ snapshot.ev_qpn } },
		       { "planes", planes },
		       { "peers", peers },
		       { "qps", qps } } };
}

using Snapshots = std::vector<Snapshot>;

Snapshots sample(Kernel &kernel, const Options &options, const Snapshots &before)
{
	Snapshots now;

	for (const mrcnl_dev &dev : kernel.list(mrcnl_list_devs, options.dev)) {
		auto old = std::ranges::find(before, dev.dev, &Snapshot::dev);

		now.push_back(take_snapshot(kernel, dev.dev, old == before.end() ? nullptr : &*old,
					    options.qpn));
	}
	if (now.empty())
		throw std::runtime_error("there is no MRC device");
	return now;
}

void show(const Snapshots &snapshots, bool on_terminal)
{
	Screen screen = on_terminal ? Terminal::screen() : Screen{ SIZE_MAX, 132, false };
	std::string text = on_terminal ? "\033[H" : "";
	const char *end = on_terminal ? "\033[K\n" : "\n";

	// Each device is followed by an empty line, and the cursor needs one too.
	screen.rows = std::max<size_t>((screen.rows - 1) / snapshots.size(), 2) - 1;
	for (const Snapshot &snapshot : snapshots) {
		for (const std::string &line : draw(snapshot, screen))
			text += line + end;
		text += end;
	}
	fmt::print("{}{}", text, on_terminal ? "\033[J" : "");
	std::fflush(stdout);
}

void run(Context &context)
{
	Options options = parse(context.args);
	Snapshots snapshots = sample(context.kernel, options, {});
	std::optional<Terminal> terminal;

	catch_interrupts();
	if (isatty(STDOUT_FILENO) && !context.format.json && !options.count) {
		terminal.emplace();
		show(snapshots, true);
	}

	for (uint32_t shown = 0; !options.count || shown < options.count; shown++) {
		Clock::time_point deadline = snapshots[0].time + options.interval;

		if (!terminal)
			wait_until(deadline);
		if ((terminal && !terminal->wait(deadline)) || interrupted())
			return;

		snapshots = sample(context.kernel, options, snapshots);
		if (!context.format.json)
			show(snapshots, terminal.has_value());
		else
			for (const Snapshot &snapshot : snapshots)
				print_now(describe(snapshot), context.format);
	}
}

constexpr Verb verbs[] = {
	{ "", "[DEV] [qp QPN] [interval TIME] [count N]",
	  "Show the throughput and the troubles of each plane, peer and QP, and a grid of the EVs\n"
	  "of the busiest sender or of QPN, every second or TIME. Press q to quit. With a count, or\n"
	  "into a pipe, the samples follow each other.",
	  run },
};

} // namespace

const Object top_object = { "top", "a live view of throughput and EV health", verbs };

} // namespace mrcctl
