// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Versions, the device's limits, and its ports. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ctl.h"

static void store_version(uint32_t *place, uint32_t value)
{
	if (place)
		*place = value;
}

void mrc_ctl_query_version(uint32_t *current, uint32_t *last_supported, uint32_t *vendor_current,
			   uint32_t *vendor_last_supported)
{
	store_version(current, MRC_CTL_API_CURRENT_VERSION);
	store_version(last_supported, MRC_CTL_API_LAST_SUPPORTED_VERSION);
	store_version(vendor_current, MRC_CTL_VENDOR_API_CURRENT_VERSION);
	store_version(vendor_last_supported, MRC_CTL_VENDOR_API_LAST_SUPPORTED_VERSION);
}

/* There is no pool: every profile may have the most EVs at once. */
static void fill_device_attr(const struct mrcnl_dev *dev, uint32_t evs_in_use,
			     struct mrc_ctl_device_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->mrc_ctl_protocol_version = MRC_CTL_PROTOCOL_VERSION_1;
	attr->ev.ev_max_fmt_profiles = dev->max_profiles;
	attr->ev.ev_max_profiles = dev->max_profiles;
	attr->ev.ev_max_count = dev->max_profiles * dev->max_profile_evs;
	attr->ev.ev_free_count = attr->ev.ev_max_count - evs_in_use;
	/* The API has no limit for a port, and controllers put this many on one. */
	attr->ev.ev_max_count_profile = MIN(dev->max_profile_evs, dev->max_plane_evs);
	attr->ev.ev_count_align = 1;
	attr->ev.ev_max_width = 8 * MRC_CTL_EV_MAX_BYTES;
	attr->ev.ev_fmt_mode_mask =
		MRC_CTL_EV_FMT_MODE_STEV | MRC_CTL_EV_FMT_MODE_SRV6 | MRC_CTL_EV_FMT_MODE_UDP;
	attr->ev.ev_mode_mask = MRC_CTL_EV_MODE_AUTO | MRC_CTL_EV_MODE_EXP | MRC_CTL_EV_MODE_GEN;
	attr->ev.ev_op_max_entries = MRCNL_MAX_EVS;
	attr->cc.cc_max_profiles = dev->max_profiles;
	attr->cc.algorithms = mrcc_algorithms;
	attr->phy_port_mask = dev->planes;
	attr->opt_attr = MRC_CTL_OPT_CAP_EV_PROFILE_MODIFY_ONLINE |
			 MRC_CTL_OPT_CAP_CC_PROFILE_MODIFY_ONLINE | MRC_CTL_OPT_CAP_EV_EVENT |
			 MRC_CTL_OPT_CAP_EP_OP_EV_PROBE;
}

static int query_device(struct mrcc_call *call, struct mrc_ctl_device_attr *attr)
{
	struct mrcnl_profile *profiles;
	uint32_t evs_in_use = 0;
	struct mrcnl_dev dev;
	int count;

	if (!attr)
		return mrcc_invalid(call, "there is no place for the attributes");
	count = mrcnl_get_dev(call->nl, call->dev, &dev) ?:
			mrcnl_list_profiles(call->nl, call->dev, &profiles);
	if (count < 0)
		return count;

	while (count--)
		evs_in_use += profiles[count].size;
	free(profiles);
	fill_device_attr(&dev, evs_in_use, attr);
	return 0;
}

int mrc_ctl_query_device(struct ibv_context *verbs, struct mrc_ctl_device_attr *attr)
{
	struct mrcc_call call = { .name = __func__ };

	return mrcc_end(&call, mrcc_begin_on(&call, verbs) ?: query_device(&call, attr));
}

/* The attributes are the same in every version so far, so @context has nothing to add. */
int mrc_ctl_query_device_ex(struct ibv_context *verbs, struct mrc_context *context,
			    struct mrc_ctl_device_attr *attr, int *supported)
{
	struct mrcc_call call = { .name = __func__ };

	(void)context;
	if (!verbs || !attr || !supported)
		return mrcc_end(&call, mrcc_invalid(&call, "an argument is NULL"));

	*supported = mrcv_owns(verbs->device);
	if (!*supported) {
		memset(attr, 0, sizeof(*attr));
		return 0;
	}
	return mrcc_end(&call, mrcc_begin_on(&call, verbs) ?: query_device(&call, attr));
}

int mrcc_check_port(struct mrcc_call *call, const struct mrcnl_dev *dev, uint8_t port)
{
	if (port > MRCNL_MAX_PLANES || !(dev->planes & (1U << port)))
		return mrcc_invalid(call, "the device has no such port");
	return 0;
}

static int begin_on_port(struct mrcc_call *call, struct mrc_context *context, uint8_t port,
			 const struct mrc_ctl_port_attr *attr, int mask, struct mrcnl_plane *plane)
{
	int err = mrcc_begin_masked(call, context, attr, mask, MRC_CTL_PORT_ADMIN_STATE);

	if (err)
		return err;
	err = mrcnl_get_plane(call->nl, call->dev, port, plane);
	if (err == -ENOENT || err == -ERANGE)
		return mrcc_invalid(call, "the device has no such port");
	return err;
}

int mrc_ctl_query_port(struct mrc_context *context, uint8_t port, struct mrc_ctl_port_attr *attr,
		       int mask)
{
	struct mrcc_call call = { .name = __func__ };
	struct mrcnl_plane plane;
	int err = begin_on_port(&call, context, port, attr, mask, &plane);

	if (!err && mask)
		attr->port_admin_state =
			plane.denied ? MRC_CTL_PORT_ADMIN_DISABLED : MRC_CTL_PORT_ADMIN_ENABLED;
	return mrcc_end(&call, err);
}

static int set_admin_state(struct mrcc_call *call, uint8_t port,
			   enum mrc_ctl_port_admin_state state)
{
	if (state != MRC_CTL_PORT_ADMIN_DISABLED && state != MRC_CTL_PORT_ADMIN_ENABLED)
		return mrcc_invalid(call, "unknown port state");
	return mrcnl_deny_plane(call->nl, call->dev, port, state == MRC_CTL_PORT_ADMIN_DISABLED,
				false);
}

int mrc_ctl_modify_port(struct mrc_context *context, uint8_t port, struct mrc_ctl_port_attr *attr,
			int mask)
{
	struct mrcc_call call = { .name = __func__ };
	struct mrcnl_plane plane;
	int err = begin_on_port(&call, context, port, attr, mask, &plane);

	if (!err && mask)
		err = set_admin_state(&call, port, attr->port_admin_state);
	return mrcc_end(&call, err);
}
