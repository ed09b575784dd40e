// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrc-proto-bench: the CPU time that proto/ takes at both ends, per packet sent and acknowledged.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <string_view>

#include "model/proto.h"

namespace sim {
namespace {

constexpr double target_ns = 200, target_spread = 1.25;
constexpr unsigned runs = 7, warmup_packets = 100000, timed_packets = 100000;

struct Case {
	const char *name;
	u16 evs = 256;
	u8 mpr = MRC_DEFAULT_MPR;
	bool in_sweep = false; // its cost should equal that of the others that are
	u32 message_size = 1 << 20;
	bool ordered = false;
	bool reordered = false;
};

constexpr Case cases[] = {
	{ .name = "default", .in_sweep = true },
	{ .name = "16 EVs", .evs = 16, .in_sweep = true },
	{ .name = "4,096 EVs", .evs = 4096, .in_sweep = true },
	{ .name = "MPR 1", .mpr = 1, .in_sweep = true },
	{ .name = "MPR 32", .mpr = 32, .in_sweep = true },
	{ .name = "4,096 EVs, MPR 32", .evs = 4096, .mpr = 32, .in_sweep = true },
	{ .name = "RC QP", .ordered = true },
	{ .name = "reordered", .reordered = true },
	{ .name = "64 B messages", .message_size = 64 },
};

// One connection, driven as the driver does it, over a path that takes one packet per tick. The
// round trip is 3/4 of the peer's window, so that the congestion window opens as far as the MPR.
class Connection {
public:
	explicit Connection(const Case &test)
		: test_(test), config_(configure(test)), sender_(config_, 1, 2, now()),
		  receiver_(config_, 2, 1, now()), trip_(test.mpr * MRC_MPR_UNIT * 3 / 8),
		  requests_(2 * config_.max_messages), replies_(2 * config_.max_messages)
	{
		for (u32 i = 0; i < config_.max_messages; i++)
			post();
		send();
	}

	// Until so many more packets have been placed.
	void run(u64 packets)
	{
		for (const u64 end = placed_ + packets; placed_ < end; tick_++) {
			if (Slot &slot = at(requests_, tick_); slot.due == tick_)
				take_request(slot);
			while (at(replies_, answered_).due == tick_)
				take_reply(at(replies_, answered_++));
			require(now() < deadline_, "a healthy path needs no timer");
		}
	}

	u64 in_flight() const
	{
		return sent_ - placed_ + trip_;
	}

	double replies_per_packet() const
	{
		return static_cast<double>(replied_) / static_cast<double>(placed_);
	}

private:
	static constexpr Time tick = 84; // of a full packet at 400 Gb/s

	struct Slot {
		u64 due = 0;
		mrc_path path;
		std::array<u8, MRC_MAX_HEADERS> headers;
	};

	static QpConfig configure(const Case &test)
	{
		return { .mpr = test.mpr,
			 .max_messages = 2U * test.mpr * MRC_MPR_UNIT,
			 .ev_count = test.evs,
			 .planes = first_planes(4),
			 .ordered = test.ordered };
	}

	static Slot &at(std::vector<Slot> &ring, u64 index)
	{
		return ring[index & (ring.size() - 1)];
	}

	static void encode(const mrc_packet &packet, u64 due, Slot &slot)
	{
		slot.due = due;
		slot.path = packet.path;
		mrc_wire_encode(&packet, slot.headers.data());
	}

	static void decode(const Slot &slot, mrc_packet &packet)
	{
		packet.path = slot.path;
		require(mrc_wire_decode(&packet, slot.headers.data(),
					slot.path.udp_length - MRC_UDP_LEN) == MRC_WIRE_OK,
			"what is encoded decodes");
	}

	Time now() const
	{
		return second + tick_ * tick;
	}

	void post()
	{
		const mrc_message message = make_message(MRC_WRITE, test_.message_size);

		mrc_req_post(sender_.req, &message);
	}

	void depart(const mrc_packet &packet)
	{
		require(!packet.retransmit, "a healthy path needs no resend");
		departure_ = std::max(departure_, tick_) + 1;

		// Each group of 8 then arrives backwards.
		const u64 due = (departure_ + trip_) ^ (test_.reordered ? 7 : 0);

		encode(packet, due, at(requests_, due));
		sent_++;
	}

	void send()
	{
		std::array<mrc_segment, 32> burst;
		unsigned count;

		do {
			count = mrc_req_burst(sender_.req, now(), burst.data(), burst.size());
			for (unsigned i = 0; i < count; i++)
				depart(burst[i].pkt);
		} while (count == burst.size());
		deadline_ = mrc_req_deadline(sender_.req);
	}

	void take_request(Slot &slot)
	{
		mrc_packet packet;
		mrc_task task;

		decode(slot, packet);
		mrc_rsp_receive(receiver_.rsp, now(), &packet, &slot, true);
		while (mrc_rsp_task(receiver_.rsp, &task)) {
			mrc_rsp_done(receiver_.rsp, MRC_TASK_DONE);
			placed_++;
		}
		while (mrc_rsp_reply(receiver_.rsp, now(), &packet))
			encode(packet, tick_ + trip_, at(replies_, replied_++));
	}

	void take_reply(const Slot &slot)
	{
		mrc_status status;
		mrc_packet packet;

		decode(slot, packet);
		mrc_req_receive(sender_.req, now(), &packet);
		while (mrc_req_complete(sender_.req, &status)) {
			require(status == MRC_STATUS_OK, "every message succeeds");
			post();
		}
		send();
	}

	u64 tick_ = 1, departure_ = 0, sent_ = 0, placed_ = 0, replied_ = 0, answered_ = 0;
	Time deadline_ = MRC_NEVER;
	const Case &test_;
	const QpConfig config_;
	Halves sender_, receiver_;
	const u64 trip_; // one way, in ticks
	std::vector<Slot> requests_, replies_; // by the tick of arrival, and in order
};

struct Result {
	std::array<double, runs> ns; // per packet, in rising order
	double replies;
	u64 in_flight;

	double median() const
	{
		return ns[runs / 2];
	}
};

using Results = std::array<Result, std::size(cases)>;

double cpu_time()
{
	timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return static_cast<double>(time.tv_sec * second + time.tv_nsec);
}

// The cases take turns, so that they all meet the machine in the same moods.
Results measure()
{
	Results results;

	for (unsigned run = 0; run < runs; run++)
		for (size_t i = 0; i < results.size(); i++) {
			Connection connection(cases[i]);

			connection.run(warmup_packets);

			const double start = cpu_time();

			connection.run(timed_packets);
			results[i].ns[run] = (cpu_time() - start) / timed_packets;
			results[i].replies = connection.replies_per_packet();
			results[i].in_flight = connection.in_flight();
		}
	for (Result &result : results)
		std::sort(result.ns.begin(), result.ns.end());
	return results;
}

struct Verdict {
	double worst = 0, spread;

	explicit Verdict(const Results &results)
	{
		double least = results[0].median(), most = least;

		for (size_t i = 0; i < results.size(); i++) {
			worst = std::max(worst, results[i].median());
			if (!cases[i].in_sweep)
				continue;
			least = std::min(least, results[i].median());
			most = std::max(most, results[i].median());
		}
		spread = most / least;
	}

	bool met() const
	{
		return worst < target_ns && spread < target_spread;
	}
};

void print_text(const Results &results, const Verdict &verdict)
{
	std::printf("%-18s %13s %15s %9s %18s\n", "case", "ns per packet", "range", "in flight",
		    "replies per packet");
	for (size_t i = 0; i < results.size(); i++)
		std::printf("%-18s %13.1f %6.1f to %5.1f %9llu %18.3f\n", cases[i].name,
			    results[i].median(), results[i].ns.front(), results[i].ns.back(),
			    results[i].in_flight, results[i].replies);
	std::printf("worst %.1f ns (target < %g); over EVs and MPR %.2f times the best (< %g)%s\n",
		    verdict.worst, target_ns, verdict.spread, target_spread,
		    verdict.met() ? "" : "  MISSED");
}

void print_json(const Results &results, const Verdict &verdict)
{
	std::printf(R"({"worst_ns":%.1f,"target_ns":%g,"spread":%.3f,"target_spread":%g,)"
		    R"("met":%s,"cases":[)",
		    verdict.worst, target_ns, verdict.spread, target_spread,
		    verdict.met() ? "true" : "false");
	for (size_t i = 0; i < results.size(); i++)
		std::printf(R"(%s{"name":"%s","evs":%u,"mpr":%u,"ns":%.1f,"min_ns":%.1f,)"
			    R"("max_ns":%.1f,"in_flight":%llu,"replies_per_packet":%.3f})",
			    i ? "," : "", cases[i].name, cases[i].evs, cases[i].mpr,
			    results[i].median(), results[i].ns.front(), results[i].ns.back(),
			    results[i].in_flight, results[i].replies);
	std::puts("]}");
}

} // namespace
} // namespace sim

int main(int argc, char **argv)
{
	const std::string_view option = argc == 2 ? argv[1] : "";

	if (argc > 1 && option != "--json") {
		const bool asked = option == "--help" || option == "-h";

		std::fputs(
			"usage: mrc-proto-bench [--json]\n"
			"Times the protocol code per packet. Exits with 1 if a target is missed.\n",
			asked ? stdout : stderr);
		return asked ? 0 : 2;
	}
	try {
		const sim::Results results = sim::measure();
		const sim::Verdict verdict(results);

		(option.empty() ? sim::print_text : sim::print_json)(results, verdict);
		return !verdict.met();
	} catch (const sim::Violation &violation) {
		std::fprintf(stderr, "mrc-proto-bench: broke the rule: %s\n", violation.what());
		return 3;
	}
}
