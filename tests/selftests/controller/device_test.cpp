// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Versions, devices and ports; and what every function says to a caller that it cannot serve.
#include "controller.h"

namespace {

class Device : public Controller {
protected:
	int set_port(uint8_t port, int state, int mask = MRC_CTL_PORT_ADMIN_STATE)
	{
		mrc_ctl_port_attr attr;

		memcpy(&attr.port_admin_state, &state, sizeof(state));
		return error_of(mrc_ctl_modify_port(context, port, &attr, mask));
	}

	int port_state(uint8_t port)
	{
		mrc_ctl_port_attr attr;

		must(error_of(mrc_ctl_query_port(context, port, &attr, MRC_CTL_PORT_ADMIN_STATE)));
		return attr.port_admin_state;
	}

	ibv_port_state verbs_port_state()
	{
		ibv_port_attr attr;

		must(ibv_query_port(h0.context.get(), 1, &attr));
		return attr.state;
	}

	// Every function that takes a context and can fail.
	void expect_all_fail(mrc_context *on, int error)
	{
		mrc_ctl_port_attr port = { MRC_CTL_PORT_ADMIN_ENABLED };
		int answered;

		EXPECT_EQ(error_of(mrc_ctl_query_port(on, 1, &port, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_modify_port(on, 1, &port, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_query_ev_fmt_profile(on, id, &format, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_modify_ev_fmt_profile(on, id, &format, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_query_ev_profile(on, id, &profile, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_modify_ev_profile(on, id, &profile, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_query_cc_profile(on, id, &cc, 1)), error);
		EXPECT_EQ(error_of(mrc_ctl_modify_cc_profile(on, id, &cc, 1)), error);
		EXPECT_EQ(refusal(mrc_ctl_create_ev_event_cq(on, 1, nullptr, nullptr, 0),
				  mrc_destroy_cq),
			  error);
		EXPECT_EQ(error_of(mrc_ctl_ep_batch_send_wait(on, 0, MRC_CTL_EP_OP_EV_PROBE,
							      nullptr, 0, 0, nullptr, &answered)),
			  error);
	}

	mrc_ctl_device_attr device = {};
};

TEST_F(Device, TellsItsVersions)
{
	uint32_t current = 7, oldest = 7, vendor = 7, vendor_oldest = 7;

	mrc_ctl_query_version(nullptr, nullptr, nullptr, nullptr);
	mrc_ctl_query_version(&current, &oldest, &vendor, &vendor_oldest);
	EXPECT_EQ(current, 0x01000001U);
	EXPECT_EQ(oldest, 0U);
	EXPECT_EQ(vendor, 0x01000000U);
	EXPECT_EQ(vendor_oldest, 0U);
}

TEST_F(Device, DescribesItself)
{
	mrc_ctl_device_attr again;
	int supported = 0;

	ASSERT_EQ(mrc_ctl_query_device(h0.context.get(), &device), 0);
	EXPECT_EQ(device.mrc_ctl_protocol_version, 1U);
	EXPECT_EQ(device.phy_port_mask, 0x6U);
	EXPECT_EQ(device.opt_attr, 0x27U);
	EXPECT_EQ(device.ev.ev_count_align, 1U);
	EXPECT_EQ(device.ev.ev_max_width, 256U);
	EXPECT_EQ(device.ev.ev_fmt_mode_mask, 0x7U);
	EXPECT_EQ(device.ev.ev_mode_mask, 0x7U);
	EXPECT_STREQ(device.cc.algorithms[0], "mrc-adaptive-nscc");
	EXPECT_STREQ(device.cc.algorithms[1], "uet-1.0-nscc");
	EXPECT_EQ(device.cc.algorithms[2], nullptr);

	// The most that it offers can be had.
	ASSERT_EQ(make_profile(MRC_CTL_EV_MODE_AUTO, device.ev.ev_max_count_profile), 0);
	ASSERT_EQ(step(profile, online), 0);
	EXPECT_EQ(evs().size(), 1024U);
	ASSERT_EQ(mrc_ctl_query_device_ex(h0.context.get(), context, &again, &supported), 0);
	EXPECT_TRUE(supported);
	EXPECT_EQ(again.ev.ev_free_count, device.ev.ev_free_count - 1024);

	EXPECT_EQ(error_of(mrc_ctl_query_device(h0.context.get(), nullptr)), EINVAL);
	EXPECT_EQ(error_of(mrc_ctl_query_device(nullptr, &again)), EINVAL);
	EXPECT_EQ(error_of(mrc_ctl_query_device_ex(h0.context.get(), context, &again, nullptr)),
		  EINVAL);
}

TEST_F(Device, HasAsManyProfilesAsItSays)
{
	ASSERT_EQ(mrc_ctl_query_device(h0.context.get(), &device), 0);
	cc.profile_state = offline;
	for (uint64_t i = 1; i <= device.cc.cc_max_profiles; i++)
		EXPECT_EQ(modify(cc, state_bit | MRC_CTL_CC_PROFILE_ALGORITHM, i), 0);
	EXPECT_EQ(modify(cc, state_bit | MRC_CTL_CC_PROFILE_ALGORITHM), ENOSPC);
	for (uint64_t i = 1; i <= device.cc.cc_max_profiles; i++)
		mrcnl_del_cc(netlink, "mrc0", i);
}

TEST_F(Device, OfAnotherDriverIsNotSupported)
{
	// libibverbs keeps more behind a device than it shows.
	ibv_device other[2] = {};
	ibv_context verbs = {};
	int supported = 1;

	verbs.device = other;
	EXPECT_EQ(mrc_ctl_query_device_ex(&verbs, nullptr, &device, &supported), 0);
	EXPECT_FALSE(supported);
	EXPECT_EQ(error_of(mrc_ctl_query_device(&verbs, &device)), EOPNOTSUPP);
}

TEST_F(Device, PortsArePlanes)
{
	mrcnl_plane plane;

	EXPECT_EQ(set_port(2, MRC_CTL_PORT_ADMIN_DISABLED), 0);
	EXPECT_EQ(port_state(1), MRC_CTL_PORT_ADMIN_ENABLED);
	EXPECT_EQ(port_state(2), MRC_CTL_PORT_ADMIN_DISABLED);
	EXPECT_EQ(mrcnl_get_plane(netlink, "mrc0", 2, &plane), 0);
	EXPECT_EQ(plane.state, MRC_LINK_STATE_DOWN);
	EXPECT_EQ(verbs_port_state(), IBV_PORT_ACTIVE);

	EXPECT_EQ(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED), 0);
	EXPECT_EQ(verbs_port_state(), IBV_PORT_DOWN);
	EXPECT_EQ(h0.wait_event().event_type, IBV_EVENT_PORT_ERR);
	EXPECT_EQ(set_port(1, MRC_CTL_PORT_ADMIN_ENABLED), 0);
	EXPECT_EQ(set_port(2, MRC_CTL_PORT_ADMIN_ENABLED), 0);
	EXPECT_EQ(h0.wait_event().event_type, IBV_EVENT_PORT_ACTIVE);

	for (const uint8_t port : { 0, 3, 255 }) {
		EXPECT_EQ(set_port(port, MRC_CTL_PORT_ADMIN_DISABLED), EINVAL);
		EXPECT_EQ(error_of(mrc_ctl_query_port(context, port, nullptr, 0)), EINVAL);
	}
	EXPECT_EQ(set_port(1, 2), EINVAL);
	EXPECT_EQ(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED, 2), EINVAL);
	EXPECT_EQ(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED, 0), 0);
	EXPECT_EQ(error_of(mrc_ctl_query_port(context, 1, nullptr, 1)), EINVAL);
	EXPECT_EQ(port_state(1), MRC_CTL_PORT_ADMIN_ENABLED);
}

TEST_F(Device, LetsAnyoneLookAndNobodyTouch)
{
	make_list({ ev(1, 50001) });
	Child child([&] {
		mrc_ctl_ep_req request = { 1, {}, h1.gid, MRC_CTL_EV_FMT_MODE_UDP, ev(1, 1), {} };
		mrc_ctl_ep_rsp response;
		int answered;

		must(setuid(65534) ? errno : 0);
		EXPECT_EQ(mrc_ctl_query_device(h0.context.get(), &device), 0);
		EXPECT_EQ(port_state(1), MRC_CTL_PORT_ADMIN_ENABLED);
		EXPECT_EQ(query(format, state_bit), 0);
		EXPECT_EQ(query(cc, state_bit), 0);
		EXPECT_EQ(refusal(mrc_ctl_create_ev_event_cq(context, 1, nullptr, nullptr, 0),
				  mrc_destroy_cq),
			  0);

		EXPECT_EQ(set_port(1, MRC_CTL_PORT_ADMIN_DISABLED), EPERM);
		EXPECT_EQ(step(format, offline), EPERM);
		EXPECT_EQ(step(profile, offline), EPERM);
		EXPECT_EQ(step(cc, offline, MRC_CTL_CC_PROFILE_ALGORITHM), EPERM);
		for (const auto op : { MRC_CTL_EV_OP_REPLACE_EV, MRC_CTL_EV_OP_MODIFY_EV_STATE })
			EXPECT_EQ(edit(op, { { ev(1, 50001), ev(1, 1), MRC_CTL_EV_DENIED, 1 } }),
				  EPERM);
		for (const auto op : { MRC_CTL_EP_OP_EV_PROBE, MRC_CTL_EP_OP_PORT_STATUS_UPDATE })
			EXPECT_EQ(error_of(mrc_ctl_ep_batch_send_wait(context, 0, op, &request, 1,
								      0, &response, &answered)),
				  EPERM);
		EXPECT_EQ(state_of(ev(1, 50001)), MRC_CTL_EV_GOOD);
	});
	EXPECT_EQ(child.join(), 0);
}

TEST_F(Device, IsFollowedThroughARenameAndNotBeyondRemoval)
{
	shell("ip link add ctl0 type dummy && rdma link add ctl0 type mrc netdev ctl0");
	const Host spare("ctl0", 0);
	const Owned<mrc_context> on_spare = context_on(spare);

	shell("rdma dev set ctl0 name ctl1");
	EXPECT_EQ(mrc_ctl_query_device(spare.context.get(), &device), 0);
	EXPECT_EQ(device.phy_port_mask, 0U);

	shell("rdma link delete ctl1 && rdma link add ctl0 type mrc netdev ctl0");
	EXPECT_EQ(error_of(mrc_ctl_query_device(spare.context.get(), &device)), EIO);
	expect_all_fail(on_spare.get(), EIO);
	shell("rdma link delete ctl0 && ip link delete ctl0");
}

TEST_F(Device, IsNeeded)
{
	expect_all_fail(nullptr, EINVAL);
}

TEST_F(Device, GivesItsReasonsOnRequest)
{
	testing::internal::CaptureStderr();
	EXPECT_EQ(set_port(3, MRC_CTL_PORT_ADMIN_ENABLED), EINVAL);
	setenv("MRC_DEBUG", "1", 1);
	EXPECT_EQ(set_port(1, 2), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_EXP, 1), EINVAL);
	unsetenv("MRC_DEBUG");
	EXPECT_EQ(testing::internal::GetCapturedStderr(),
		  "libmrc: mrc_ctl_modify_port: unknown port state\n"
		  "libmrc: mrc_ctl_modify_ev_profile: format 4294967298 does not exist\n");
}

} // namespace
