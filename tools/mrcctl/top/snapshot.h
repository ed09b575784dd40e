/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What top shows of a device: its state, and its rates since the sample before.
#pragma once

#include <cmath>

#include "interrupt.h"
#include "traffic.h"

namespace mrcctl::top {

// In bits per second.
struct Rates {
	uint64_t tx = 0;
	uint64_t rx = 0;
};

struct PlaneView {
	mrcnl_plane plane;
	Rates rates;
	PlaneTraffic traffic = {};
};

struct QpView {
	mrcnl_qp qp;
	Rates rates;
	uint64_t resent_per_second = 0;
};

struct Snapshot {
	std::string dev;
	Clock::time_point time;
	Tallies tallies;
	// Since the sample before, which was so long ago.
	Traffic traffic;
	double seconds = 1;
	std::vector<PlaneView> planes;
	// The busiest first.
	std::vector<QpView> qps;
	// Those of one QP, or none if no QP sends.
	uint32_t ev_qpn = 0;
	std::vector<mrcnl_qp_ev> evs;

	uint64_t per_second(uint64_t count) const
	{
		return std::llround(static_cast<double>(count) / seconds);
	}
};

// Rates are 0 without `before`. The EVs are those of `qpn`, or with 0 of the busiest sender.
Snapshot take_snapshot(Kernel &kernel, const char *dev, const Snapshot *before, uint32_t qpn);

// The letter for an EV in the grid.
char ev_symbol(const mrcnl_qp_ev &ev);

struct Screen {
	size_t rows;
	size_t columns;
	bool colour;
};

// The lines for a device: no more than fit, and none too long.
std::vector<std::string> draw(const Snapshot &snapshot, const Screen &screen);

} // namespace mrcctl::top
