// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <map>

#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_qp &qp)
{
	Record record = { Line{ { "dev", qp.dev },
				{ "qpn", qp.qpn },
				{ "type", name_of(qp.type, qp_kind_names) },
				{ "state", name_of(qp.state, qp_phase_names) } } };

	if (IN6_IS_ADDR_UNSPECIFIED(&qp.remote))
		return record;

	record.front().insert(record.front().end(), { { "local", address_text(qp.local) },
						      { "remote", address_text(qp.remote) },
						      { "remote-qpn", qp.remote_qpn } });
	record.push_back({ { "profile", qp.profile },
			   { "cc", qp.cc },
			   { "planes", set_bits(qp.planes) },
			   { "active-evs", qp.active_evs },
			   { "bad-evs", qp.bad_evs } });
	record.push_back({ { "cwnd", qp.cwnd },
			   { "inflight", qp.inflight },
			   { "mpr", qp.mpr },
			   { "rtt", rounded_time(qp.rtt) },
			   { "base-rtt", rounded_time(qp.base_rtt) } });
	record.push_back({ { "tx-packets", qp.tx_packets },
			   { "tx-bytes", qp.tx_bytes },
			   { "tx-resent", qp.tx_resent },
			   { "rx-packets", qp.rx_packets },
			   { "rx-bytes", qp.rx_bytes } });
	return record;
}

void show(Context &context)
{
	print_each(take_selection(context, "QPN", mrcnl_list_qps, mrcnl_get_qp), describe,
		   context.format);
}

// By plane and entropy.
using EvNames = std::map<std::pair<uint32_t, uint32_t>, std::string>;

EvNames ev_names(Kernel &kernel, const mrcnl_qp &qp)
{
	EvNames names;

	if (!qp.profile)
		return names;

	unsigned bits = EvNotation(kernel, qp.dev, qp.profile).bits;

	for (const mrcnl_ev_info &info : kernel.list(mrcnl_list_evs, qp.dev, qp.profile))
		names[{ info.ev.plane, info.entropy }] = ev_text(info.ev, bits);
	return names;
}

void show_evs(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t qpn = parse_number("QPN", context.args.word("QPN"), 0, UINT32_MAX);

	context.args.expect_end();

	EvNames names = ev_names(context.kernel, context.kernel.get(mrcnl_get_qp, dev, qpn));
	std::vector<Record> records;

	for (const mrcnl_qp_ev &ev : context.kernel.list(mrcnl_list_qp_evs, dev, qpn)) {
		Line line = { { "dev", dev },
			      { "qpn", qpn },
			      { "plane", ev.plane },
			      { "entropy", hex(ev.entropy) },
			      { "state", name_of(ev.state, path_state_names) },
			      { "active", ev.active != 0 } };

		if (auto name = names.find({ ev.plane, ev.entropy }); name != names.end())
			line.push_back({ "ev", name->second });
		records.push_back({ line });
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [QPN]]", "Show QPs, with their windows, round-trip times and resends.",
	  show },
	{ "evs", "DEV QPN", "Show what a QP thinks of each of its EVs.", show_evs },
};

} // namespace

const Object qp_object = { "qp", "queue pairs and the state of their paths", verbs };

} // namespace mrcctl
