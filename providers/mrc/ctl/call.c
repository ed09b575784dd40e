// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What every call does first and last: reach the device, check arguments, report a failure. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctl.h"

/* Netlink goes by name, and libibverbs does not notice when that changes. */
static void find_name(const struct ibv_device *device, char *name)
{
	char path[sizeof(device->dev_path) + sizeof("/ibdev")];
	FILE *file;

	snprintf(path, sizeof(path), "%s/ibdev", device->dev_path);
	file = fopen(path, "re");
	if (!file || !fgets(name, MRCNL_NAME_SIZE, file))
		snprintf(name, MRCNL_NAME_SIZE, "%s", device->name);
	name[strcspn(name, "\n")] = '\0';
	if (file)
		fclose(file);
}

int mrcc_begin_on(struct mrcc_call *call, struct ibv_context *verbs)
{
	struct ibv_port_attr port;
	int err;

	if (!verbs)
		return mrcc_invalid(call, "there is no context");
	if (!mrcv_owns(verbs->device))
		return mrcc_refuse(call, -EOPNOTSUPP, "the device is another driver's");

	/* A new device may have the name of one that was removed. */
	find_name(verbs->device, call->dev);
	if (mrcv_query_port(verbs, MRCV_PORT, &port) == EIO)
		return mrcc_refuse(call, -EIO, "the device has been removed");

	err = mrcnl_open(&call->nl);
	return err == -ENOENT ? -EIO : err;
}

int mrcc_begin(struct mrcc_call *call, struct mrc_context *context)
{
	return mrcc_begin_on(call, context ? context->verbs : NULL);
}

int mrcc_begin_masked(struct mrcc_call *call, struct mrc_context *context, const void *attr,
		      int mask, int known)
{
	if (mask & ~known)
		return mrcc_invalid(call, "the mask has an unknown bit");
	if (mask && !attr)
		return mrcc_invalid(call, "there is a mask, but no attributes");
	return mrcc_begin(call, context);
}

int mrcc_end(struct mrcc_call *call, int err)
{
	if (err && secure_getenv("MRC_DEBUG")) {
		const char *reason = call->nl ? mrcnl_reason(call->nl) : strerror(-err);

		fprintf(stderr, "libmrc: %s: %s\n", call->name, call->reason ?: reason);
	}
	mrcnl_close(call->nl);

	if (err == -ENODEV)
		err = -EIO;
	else if (err == -ERANGE)
		err = -EINVAL;
	return mrca_error(-err);
}

int mrcc_refuse(struct mrcc_call *call, int err, const char *reason)
{
	call->reason = reason;
	return err;
}

int mrcc_check_array(struct mrcc_call *call, const void *array, int count, size_t limit)
{
	if (count < 0 || (count && !array))
		return mrcc_invalid(call, "an array is missing, or its length is negative");
	if ((size_t)count > limit)
		return mrcc_refuse(call, -E2BIG, "an array is longer than the device allows");
	return 0;
}

int mrcc_claim_array(struct mrcc_call *call, const void *array, int *count, size_t needed)
{
	int err = mrcc_check_array(call, array, *count, SIZE_MAX);
	size_t room = *count;

	if (err)
		return err;
	*count = (int)needed;
	return room < needed ? mrcc_refuse(call, -E2BIG, "the array is too short") : 0;
}
