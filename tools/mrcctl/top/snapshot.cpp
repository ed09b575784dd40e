// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "snapshot.h"

#include <map>

namespace mrcctl::top {
namespace {

// A counter starts again when its plane or QP does.
uint64_t per_second(uint64_t now, uint64_t before, double seconds)
{
	return static_cast<uint64_t>(static_cast<double>(now - (now < before ? 0 : before)) /
				     seconds);
}

template <typename Item>
Rates rates_of(const Item &now, const Item &before, double seconds)
{
	return { per_second(8 * now.tx_bytes, 8 * before.tx_bytes, seconds),
		 per_second(8 * now.rx_bytes, 8 * before.rx_bytes, seconds) };
}

void add_rates(Snapshot &now, const Snapshot &before)
{
	double seconds = std::chrono::duration<double>(now.time - before.time).count();
	std::map<uint32_t, mrcnl_plane> planes;
	std::map<uint32_t, mrcnl_qp> qps;

	for (const PlaneView &view : before.planes)
		planes[view.plane.number] = view.plane;
	for (const QpView &view : before.qps)
		qps[view.qp.qpn] = view.qp;

	now.seconds = seconds;
	now.traffic = Traffic(now.tallies, before.tallies);
	for (PlaneView &view : now.planes) {
		view.rates = rates_of(view.plane, planes[view.plane.number], seconds);
		view.traffic = now.traffic.planes[view.plane.number];
	}
	for (QpView &view : now.qps) {
		const mrcnl_qp &old = qps[view.qp.qpn];

		view.rates = rates_of(view.qp, old, seconds);
		view.resent_per_second = per_second(view.qp.tx_resent, old.tx_resent, seconds);
	}
}

void add_evs(Kernel &kernel, Snapshot &snapshot, uint32_t qpn)
{
	const QpView *chosen = nullptr;
	mrcnl_qp_ev *evs = nullptr;

	for (const QpView &view : snapshot.qps)
		if (qpn ? view.qp.qpn == qpn :
			  view.qp.tx_packets && (!chosen || view.rates.tx > chosen->rates.tx))
			chosen = &view;
	if (!chosen)
		return;

	// The QP may have gone since it was listed.
	int count = mrcnl_list_qp_evs(kernel.handle(), chosen->qp.dev, chosen->qp.qpn, &evs);

	if (count == -ENOENT)
		return;
	snapshot.evs.assign(evs, evs + kernel.check(count));
	snapshot.ev_qpn = chosen->qp.qpn;
	std::free(evs);
}

} // namespace

Snapshot take_snapshot(Kernel &kernel, const char *dev, const Snapshot *before, uint32_t qpn)
{
	Snapshot snapshot;

	snapshot.dev = dev;
	snapshot.time = Clock::now();
	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev))
		snapshot.planes.push_back({ plane, {} });
	snapshot.tallies = Tallies(kernel, dev);
	for (const mrcnl_qp &qp : snapshot.tallies.qps)
		snapshot.qps.push_back({ qp, {} });
	if (!before)
		return snapshot;

	add_rates(snapshot, *before);
	std::ranges::stable_sort(snapshot.qps, std::greater(),
				 [](const QpView &view) { return view.rates.tx + view.rates.rx; });
	add_evs(kernel, snapshot, qpn);
	return snapshot;
}

} // namespace mrcctl::top
