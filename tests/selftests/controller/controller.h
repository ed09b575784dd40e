/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the tests of the controller API start from: a context on h0, and short ways to its calls.
#pragma once

#include <mrc_ctl.h>
#include <mrcnl.h>

#include <climits>

#include "fixture.h"

constexpr mrc_ctl_profile_state init = MRC_CTL_PROFILE_INIT;
constexpr mrc_ctl_profile_state offline = MRC_CTL_PROFILE_OFFLINE;
constexpr mrc_ctl_profile_state online = MRC_CTL_PROFILE_ONLINE;
// The same bits in the masks of all three kinds of profile.
constexpr int state_bit = MRC_CTL_EV_PROFILE_STATE;
constexpr int cur_state_bit = MRC_CTL_EV_PROFILE_CUR_STATE;

using Entries = std::vector<mrc_ctl_ev_op_entry>;

// The errno value of a call that returns 0 or -1.
inline int error_of(int result)
{
	return result == -1 ? errno : result ? INT_MIN : 0;
}

inline mrc_ctl_ev ev(uint8_t port, uint16_t value)
{
	return { { static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value) }, port };
}

inline bool operator==(const mrc_ctl_ev &left, const mrc_ctl_ev &right)
{
	return !memcmp(&left, &right, sizeof(left));
}

inline Owned<mrc_context> context_on(const Host &host, uint32_t version = 0)
{
	mrc_context_attr attr = { version, 0 };

	return own(mrc_create_context(host.context.get(), &attr), mrc_destroy_context);
}

class Controller : public TwoHosts {
protected:
	// Of each kind of profile; not 1, which a narrower type would hold too.
	static constexpr uint64_t id = 0x100000002;

	Controller()
	{
		must(-mrcnl_open(&netlink));
	}

	~Controller() override
	{
		unroute();
		mrcnl_del_cc(netlink, "mrc0", id);
		mrcnl_del_profile(netlink, "mrc0", id);
		mrcnl_del_format(netlink, "mrc0", id);
		mrcnl_close(netlink);
	}

	int modify(mrc_ctl_ev_fmt_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_modify_ev_fmt_profile(context, which, &attr, mask));
	}

	int modify(mrc_ctl_ev_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_modify_ev_profile(context, which, &attr, mask));
	}

	int modify(mrc_ctl_cc_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_modify_cc_profile(context, which, &attr, mask));
	}

	int query(mrc_ctl_ev_fmt_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_query_ev_fmt_profile(context, which, &attr, mask));
	}

	int query(mrc_ctl_ev_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_query_ev_profile(context, which, &attr, mask));
	}

	int query(mrc_ctl_cc_profile_attr &attr, int mask, uint64_t which = id)
	{
		return error_of(mrc_ctl_query_cc_profile(context, which, &attr, mask));
	}

	template <typename Attr>
	int step(Attr &attr, mrc_ctl_profile_state state, int mask = 0)
	{
		attr.profile_state = state;
		return modify(attr, state_bit | mask);
	}

	void make_format(mrc_ctl_ev_fmt_mode mode, std::vector<mrc_ctl_ev_fmt_field> fields)
	{
		format.ev_fmt_mode = mode;
		format.ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, fields.data(),
				     static_cast<int>(fields.size()) };
		must(step(format, offline,
			  MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP));
		must(step(format, online));
	}

	// Leaves it offline.
	int make_profile(mrc_ctl_ev_mode mode, uint32_t count,
			 std::vector<mrc_ctl_ev_field> fields = {})
	{
		profile.ev_mode = mode;
		profile.ev_fmt_profile_id = id;
		profile.ev_count = count;
		profile.ev_fields_op = { MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, fields.data(),
					 static_cast<int>(fields.size()) };
		return step(profile, offline,
			    MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID |
				    MRC_CTL_EV_PROFILE_COUNT |
				    (fields.empty() ? 0 : MRC_CTL_EV_PROFILE_EV_FIELDS_OP));
	}

	int edit(mrc_ctl_ev_op op, Entries entries, int mask = 0)
	{
		profile.ev_op = { op, entries.data(), static_cast<int>(entries.size()) };
		return modify(profile, MRC_CTL_EV_PROFILE_EV_OP | mask);
	}

	// An online profile of these UDP source ports.
	void make_list(const std::vector<mrc_ctl_ev> &list)
	{
		Entries entries;

		for (const mrc_ctl_ev &one : list)
			entries.push_back({ MRC_CTL_EV_UNPOPULATED, one, MRC_CTL_EV_GOOD, 0 });
		make_format(MRC_CTL_EV_FMT_MODE_UDP, { { 16 } });
		must(make_profile(MRC_CTL_EV_MODE_EXP, list.size()));
		must(edit(MRC_CTL_EV_OP_REPLACE_EV, entries));
		must(step(profile, online));
	}

	Entries evs()
	{
		Entries entries(MRCNL_MAX_EVS + 1);

		profile.ev_op = { MRC_CTL_EV_OP_QUERY_EV_ARRAY, entries.data(), MRCNL_MAX_EVS + 1 };
		must(query(profile, MRC_CTL_EV_PROFILE_EV_OP));
		entries.resize(profile.ev_op.entry_count);
		return entries;
	}

	mrc_ctl_ev_state state_of(const mrc_ctl_ev &which)
	{
		mrc_ctl_ev_op_entry entry = { which, {}, {}, 0 };

		profile.ev_op = { MRC_CTL_EV_OP_QUERY_EV_STATE, &entry, 1 };
		must(query(profile, MRC_CTL_EV_PROFILE_EV_OP));
		return entry.state;
	}

	// Gives new QPs from h0 to h1 these profiles.
	void route(uint64_t ev_profile, uint64_t cc_profile = 0)
	{
		mrcnl_route entry = {};

		entry.prefix = h1_address();
		entry.prefix_length = 128;
		entry.profile = ev_profile;
		entry.cc = cc_profile;
		must(-mrcnl_set_route(netlink, "mrc0", &entry, MRCNL_ALL));
	}

	void unroute()
	{
		const in6_addr prefix = h1_address();

		mrcnl_del_route(netlink, "mrc0", &prefix, 128);
	}

	const Owned<mrc_context> owner = context_on(h0);
	mrc_context *const context = owner.get();
	mrcnl *netlink = nullptr;
	mrc_ctl_ev_fmt_profile_attr format = {};
	mrc_ctl_ev_profile_attr profile = {};
	mrc_ctl_cc_profile_attr cc = {};

private:
	in6_addr h1_address() const
	{
		in6_addr address;

		memcpy(&address, h1.gid.raw, sizeof(address));
		return address;
	}
};

// A QP from h0 to h1.
struct Connection {
	Connection()
	{
		connect(from, to);
	}

	void transfer(Caller caller = Caller::current())
	{
		expect_transfer(from, to, caller);
	}

	Endpoint from{ Host::shared(0), IBV_QPT_MRC };
	Endpoint to{ Host::shared(1), IBV_QPT_MRC };
};
