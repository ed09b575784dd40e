// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Versions, what a device offers, and contexts. */
#include <stdlib.h>

#include "api.h"

void mrc_query_version(uint32_t *current, uint32_t *oldest, uint32_t *vendor_current,
		       uint32_t *vendor_oldest)
{
	if (current)
		*current = MRC_API_CURRENT_VERSION;
	if (oldest)
		*oldest = MRC_API_LAST_SUPPORTED_VERSION;
	if (vendor_current)
		*vendor_current = MRC_VENDOR_API_CURRENT_VERSION;
	if (vendor_oldest)
		*vendor_oldest = MRC_VENDOR_API_LAST_SUPPORTED_VERSION;
}

/* The device has each feature that it lets a QP turn on, or do without. */
static struct mrc_device_attr device_attr(const struct mrc_alloc_ucontext_resp *limits)
{
	struct mrc_device_attr attr = {
		.mrc_protocol_version = MRC_PROTOCOL_VERSION_1,
		.wimm_attr = { .max_wimm = limits->max_wimm, .max_wimm_dest = limits->max_wimm },
		.mpr_attr = { .max_mpr = limits->max_mpr, .mpr_resolution = 1 },
		.qp_attr.max_qp_hint = MRCA_MAX_HINTS,
	};

	if (limits->qp_caps & MRC_UAPI_QP_PEER_NO_TRIM_NACK)
		attr.cap |= MRC_DEVICE_CAP_TRIM_NACK;
	if (limits->qp_caps & MRC_UAPI_QP_DYNAMIC_MPR)
		attr.cap |= MRC_DEVICE_CAP_DYNAMIC_MPR;
	if (limits->qp_caps & MRC_UAPI_QP_PEER_NO_SERVICE_TIME)
		attr.cap |= MRC_DEVICE_CAP_SVC_TIME;
	return attr;
}

int mrc_query_device_ex(struct ibv_context *verbs, struct mrc_context *context,
			struct mrc_device_attr *attr, int *supported)
{
	bool ours;

	if (!verbs || !attr || (context && context->verbs->device != verbs->device))
		return mrca_error(EINVAL);
	ours = mrcv_owns(verbs->device);
	*attr = ours ? device_attr(&to_mrcv_context(verbs)->limits) : (struct mrc_device_attr){};
	if (supported)
		*supported = ours;
	return 0;
}

int mrc_query_device(struct ibv_context *verbs, struct mrc_device_attr *attr, int *supported)
{
	return mrc_query_device_ex(verbs, NULL, attr, supported);
}

/* The vendor version is not looked at: programs state that of another vendor's library. */
struct mrc_context *mrc_create_context(struct ibv_context *verbs, struct mrc_context_attr *attr)
{
	uint32_t version = attr ? attr->mrc_api_version_used : 0;
	struct mrc_context *context;

	if (!verbs || (version > MRC_API_CURRENT_VERSION && version != MRC_API_VER_LATEST))
		return mrcv_fail(EINVAL);
	if (!mrcv_owns(verbs->device))
		return mrcv_fail(EOPNOTSUPP);
	context = malloc(sizeof(*context));
	if (!context)
		return NULL;
	*context = (struct mrc_context){
		.verbs = verbs,
		.api_version = version,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return context;
}

/* Each before those that it refers to. */
static int destroy_one_object(struct mrc_context *context)
{
	if (!LIST_EMPTY(&context->qps))
		return mrc_destroy_qp(LIST_FIRST(&context->qps));
	if (!LIST_EMPTY(&context->cqs))
		return mrc_destroy_cq(LIST_FIRST(&context->cqs));
	if (!LIST_EMPTY(&context->channels))
		return mrc_destroy_comp_channel(LIST_FIRST(&context->channels));
	return mrc_destroy_qp_hint(LIST_FIRST(&context->hints));
}

static bool has_objects(const struct mrc_context *context)
{
	return !LIST_EMPTY(&context->qps) || !LIST_EMPTY(&context->cqs) ||
	       !LIST_EMPTY(&context->channels) || !LIST_EMPTY(&context->hints);
}

int mrc_destroy_context(struct mrc_context *context)
{
	if (!context)
		return mrca_error(EINVAL);
	while (has_objects(context))
		if (destroy_one_object(context))
			return -1;
	free(context->cc_config);
	free(context);
	return 0;
}
