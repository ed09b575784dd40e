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

	// That of the PD of the GSI QP, which covers all of the kernel's memory.
	static uint32_t kernel_key()
	{
		const std::string key = output_of("rdma resource show pd dev rig | grep ib_core");

		return std::stoul(key.substr(key.find("0x")), nullptr, 16);
	}

	// In the direct map, as the lab boots without KASLR.
	static constexpr uint64_t kernel_address = 0xffff888001000000;

	Rig &rig = renewed_rig();
	const Host host = rig.open();
	const Netlink netlink = open_mrcnl();
	const uint32_t first_psn = Path().psn;
};
