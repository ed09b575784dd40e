/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the tests on the rig start from.
#pragma once

#include "fixture.h"
#include "rig.h"

extern "C" {
#include "provider.h"
}

// The rig is wired once, and each test gets a new device on it.
class Rigged : public testing::Test {
protected:
	static Rig &renewed_rig()
	{
		static Rig wired;

		wired.renew_device();
		return wired;
	}

	void send(const Bytes &transport, const Link &link = ipv6_link)
	{
		rig.send(datagram({ link.peer, link.own }, transport));
	}

	// That two new QPs of the device can write to each other.
	void expect_device_works() const
	{
		Endpoint one(host, IBV_QPT_RC), other(host, IBV_QPT_MRC);

		connect(one, other);
		expect_transfer(one, other);
	}

	Rig &rig = renewed_rig();
	const Host host = rig.open();
	const Netlink netlink = open_mrcnl();
	const uint32_t first_psn = Path().psn;
};
