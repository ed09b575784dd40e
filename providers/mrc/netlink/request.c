// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The socket, and the framing of requests, answers and refusals. */

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "request.h"

#define MODULE_PREFIX "mrc: "
/* A request must fit the send buffer, and the default is too small for the longest. */
#define SEND_BUFFER_BYTES (1 << 20)

/* libnl has its own error numbers, and leaves errno alone after a system call. */
int mrcnl_errno_of(int nl_error)
{
	switch (-nl_error) {
	case NLE_NOMEM:
		return errno == ENOBUFS ? -ENOBUFS : -ENOMEM;
	case NLE_OBJ_NOTFOUND:
		return -ENOENT;
	default:
		return errno ? -errno : -EIO;
	}
}

static int connect_family(struct mrcnl *nl)
{
	const int on = 1, bytes = SEND_BUFFER_BYTES;
	int err, fd;

	errno = 0;
	err = genl_connect(nl->sock);
	if (err)
		return mrcnl_errno_of(err);
	nl->family = genl_ctrl_resolve(nl->sock, MRC_FAMILY_NAME);
	if (nl->family < 0)
		return mrcnl_errno_of(nl->family);

	/* libnl does not see our answers, and would expect their numbers in its own look-ups. */
	nl_socket_disable_seq_check(nl->sock);
	nl_socket_enable_msg_peek(nl->sock);
	fd = nl_socket_get_fd(nl->sock);
	if (setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof(bytes)))
		return -errno;
	return 0;
}

int mrcnl_open(struct mrcnl **result)
{
	struct mrcnl *nl = calloc(1, sizeof(*nl));
	int err;

	if (!nl)
		return -ENOMEM;

	nl->sock = nl_socket_alloc();
	err = nl->sock ? connect_family(nl) : -ENOMEM;
	if (err)
		mrcnl_close(nl);
	else
		*result = nl;
	return err;
}

void mrcnl_close(struct mrcnl *nl)
{
	if (!nl)
		return;
	nl_socket_free(nl->events);
	nl_socket_free(nl->sock);
	free(nl);
}

const char *mrcnl_reason(const struct mrcnl *nl)
{
	return nl->reason[0] ? nl->reason : strerror(-nl->error);
}

void mrcnl_begin(struct mrcnl *nl, uint8_t command, int flags, const char *dev)
{
	nl->error = 0;
	nl->reason[0] = '\0';
	nl->request = nlmsg_alloc();
	if (!nl->request || !genlmsg_put(nl->request, NL_AUTO_PORT, NL_AUTO_SEQ, nl->family, 0,
					 flags, command, MRC_FAMILY_VERSION))
		nl->error = -ENOMEM;
	if (dev)
		mrcnl_put(nl, MRCNL_ATTR_DEV, dev, strlen(dev) + 1);
}

void mrcnl_fail(struct mrcnl *nl, int error)
{
	if (!nl->error)
		nl->error = error;
}

void mrcnl_make_room(struct mrcnl *nl, size_t bytes)
{
	if (!nl->error && bytes &&
	    nlmsg_expand(nl->request, nlmsg_get_max_size(nl->request) + bytes))
		nl->error = -ENOMEM;
}

void mrcnl_put(struct mrcnl *nl, int attr, const void *data, size_t size)
{
	if (!nl->error && nla_put(nl->request, attr, (int)size, data))
		nl->error = -EMSGSIZE;
}

struct nlattr *mrcnl_start_nest(struct mrcnl *nl, int attr)
{
	struct nlattr *nest = nl->error ? NULL : nlmsg_tail(nlmsg_hdr(nl->request));

	mrcnl_put(nl, attr | NLA_F_NESTED, NULL, 0);
	return nest;
}

/* nla_nest_end() would take an empty nest out, and that is how a list is cleared. */
void mrcnl_end_nest(struct mrcnl *nl, struct nlattr *nest)
{
	if (!nl->error)
		nest->nla_len = (char *)nlmsg_tail(nlmsg_hdr(nl->request)) - (char *)nest;
}

/* An ACK and the end of a dump both hold an error, and an extack at @offset. */
static void read_outcome(struct mrcnl *nl, const struct nlmsghdr *header, int offset)
{
	const struct nlattr *text;
	const char *reason;

	if (nl->error)
		return;
	if (nlmsg_datalen(header) < offset) {
		nl->error = -EBADMSG;
		return;
	}

	memcpy(&nl->error, nlmsg_data(header), sizeof(nl->error));
	text = nla_find(nlmsg_attrdata(header, offset), nlmsg_attrlen(header, offset),
			NLMSGERR_ATTR_MSG);
	if (!text)
		return;

	reason = nla_data(text);
	if (!strncmp(reason, MODULE_PREFIX, strlen(MODULE_PREFIX)))
		reason += strlen(MODULE_PREFIX);
	snprintf(nl->reason, sizeof(nl->reason), "%s", reason);
}

/* Returns whether the message ends the answer. After an error the rest is only drained. */
static bool read_message(struct mrcnl *nl, struct nlmsghdr *header, mrcnl_reader *reader, void *arg)
{
	if (header->nlmsg_seq != nlmsg_hdr(nl->request)->nlmsg_seq)
		return false;

	switch (header->nlmsg_type) {
	case NLMSG_ERROR:
		read_outcome(nl, header, sizeof(struct nlmsgerr));
		return true;
	case NLMSG_DONE:
		read_outcome(nl, header, sizeof(int));
		return true;
	default:
		if (reader && !nl->error)
			nl->error = reader(nlmsg_attrdata(header, GENL_HDRLEN),
					   nlmsg_attrlen(header, GENL_HDRLEN), arg);
		return false;
	}
}

/* nl_recvmsgs() would lose both the kernel's errno and the error that ends a dump. */
static void read_answer(struct mrcnl *nl, mrcnl_reader *reader, void *arg)
{
	bool done = false;

	while (!done) {
		struct sockaddr_nl sender = { 0 };
		unsigned char *buffer = NULL;
		struct nlmsghdr *header;
		int length;

		errno = 0;
		length = nl_recv(nl->sock, &sender, &buffer, NULL);
		if (length <= 0) {
			nl->error = mrcnl_errno_of(length);
			snprintf(nl->reason, sizeof(nl->reason),
				 "the answer was lost, and the request may have taken effect: %s",
				 strerror(-nl->error));
			return;
		}
		for (header = (struct nlmsghdr *)buffer;
		     !done && !sender.nl_pid && nlmsg_ok(header, length);
		     header = nlmsg_next(header, &length))
			done = read_message(nl, header, reader, arg);
		free(buffer);
	}
}

int mrcnl_finish(struct mrcnl *nl, mrcnl_reader *reader, void *arg)
{
	if (!nl->error) {
		int sent;

		errno = 0;
		sent = nl_send_auto(nl->sock, nl->request);
		if (sent < 0)
			nl->error = mrcnl_errno_of(sent);
		else
			read_answer(nl, reader, arg);
	}
	nlmsg_free(nl->request);
	nl->request = NULL;
	return nl->error;
}
