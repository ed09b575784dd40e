// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The multicast groups. They have a socket of their own, so that a flood loses no answer. */

#include <errno.h>
#include <linux/filter.h>
#include <string.h>

#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "codec.h"

/* Room for the answers to as many probes as a device remembers. */
#define QUEUE_BYTES (4 << 20)
#define MAX_EVENT_BYTES 4096

#define ATTRS_AT (NLMSG_HDRLEN + GENL_HDRLEN)
/* Leaves the offset of an attribute, or 0, in the filter's accumulator. */
#define FIND_ATTR(type)                                                          \
	BPF_STMT(BPF_LD | BPF_IMM, ATTRS_AT), BPF_STMT(BPF_LDX | BPF_IMM, type), \
		BPF_STMT(BPF_LD | BPF_ABS, SKF_AD_OFF + SKF_AD_NLATTR)
#define JUMP_IF(value, equal, other) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, equal, other)
#define PASS BPF_STMT(BPF_RET | BPF_K, UINT32_MAX)
#define DISCARD BPF_STMT(BPF_RET | BPF_K, 0)

static int open_events(struct mrcnl *nl)
{
	struct nl_sock *sock = nl_socket_alloc();
	const int bytes = QUEUE_BYTES;
	int err, fd;

	if (!sock)
		return -ENOMEM;
	err = genl_connect(sock);
	if (err) {
		err = mrcnl_errno_of(err);
		nl_socket_free(sock);
		return err;
	}

	/* Without privilege the system's limit applies, and a smaller queue still works. */
	fd = nl_socket_get_fd(sock);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
	nl->events = sock;
	return 0;
}

static int join_group(struct mrcnl *nl, const char *group)
{
	int id, err;

	errno = 0;
	id = genl_ctrl_resolve_grp(nl->sock, MRC_FAMILY_NAME, group);
	if (id < 0)
		return mrcnl_errno_of(id);
	err = nl->events ? 0 : open_events(nl);
	if (err)
		return err;
	err = nl_socket_add_membership(nl->events, id);
	return err ? mrcnl_errno_of(err) : nl_socket_get_fd(nl->events);
}

/* Keeps mrcnl_reason() true for a call that makes no request. */
static int record_outcome(struct mrcnl *nl, int result)
{
	nl->error = result < 0 ? result : 0;
	nl->reason[0] = '\0';
	return result;
}

int mrcnl_subscribe(struct mrcnl *nl, const char *group)
{
	return record_outcome(nl, join_group(nl, group));
}

static size_t require_byte(struct sock_filter *code, uint32_t offset, uint8_t value)
{
	const struct sock_filter test[] = {
		BPF_STMT(BPF_LD | BPF_B | BPF_ABS, offset),
		JUMP_IF(value, 1, 0),
		DISCARD,
	};

	memcpy(code, test, sizeof(test));
	return sizeof(test) / sizeof(*test);
}

/* The device's name is the first attribute of every message. */
static int filter_evs(struct mrcnl *nl, const char *dev)
{
	static const struct sock_filter has_news[] = {
		FIND_ATTR(MRC_A_EV_EVENT_VALUE),
		JUMP_IF(0, 1, 0),
		PASS,
		FIND_ATTR(MRC_A_EV_EVENT_DROPPED),
		BPF_STMT(BPF_MISC | BPF_TAX, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_IND, NLA_HDRLEN),
		JUMP_IF(0, 1, 0),
		PASS,
		DISCARD,
	};
	struct sock_filter code[3 * (1 + MRCNL_NAME_SIZE) + sizeof(has_news) / sizeof(*has_news)];
	struct sock_fprog program = { .filter = code };
	size_t length = strnlen(dev, MRCNL_NAME_SIZE - 1), used;

	used = require_byte(code, NLMSG_HDRLEN + offsetof(struct genlmsghdr, cmd), MRC_CMD_EV_NTF);
	for (size_t i = 0; i <= length; i++)
		used += require_byte(code + used, ATTRS_AT + NLA_HDRLEN + i, dev[i]);
	memcpy(code + used, has_news, sizeof(has_news));
	program.len = used + sizeof(has_news) / sizeof(*has_news);

	if (setsockopt(nl_socket_get_fd(nl->events), SOL_SOCKET, SO_ATTACH_FILTER, &program,
		       sizeof(program)))
		return -errno;
	return 0;
}

int mrcnl_subscribe_evs(struct mrcnl *nl, const char *dev)
{
	int err = nl->events ? 0 : open_events(nl);

	if (!err)
		err = filter_evs(nl, dev);
	return record_outcome(nl, err ? err : join_group(nl, MRC_MCGRP_EVENTS));
}

/* Returns 0 for a message that this version does not know. */
static int decode_event(const struct nlmsghdr *header, struct mrcnl_event *event)
{
	const struct genlmsghdr *genl = nlmsg_data(header);
	int err;

	if (genl->cmd > MRC_CMD_MAX || !mrcnl_event_members[genl->cmd])
		return 0;
	memset(event, 0, sizeof(*event));
	event->command = genl->cmd;
	/* All the members of the union start where this one does. */
	err = mrcnl_decode(mrcnl_event_members[genl->cmd], nlmsg_attrdata(header, GENL_HDRLEN),
			   nlmsg_attrlen(header, GENL_HDRLEN), &event->plane);
	return err ? err : 1;
}

static int receive_event(struct mrcnl *nl, struct mrcnl_event *event)
{
	union {
		struct nlmsghdr header;
		char bytes[MAX_EVENT_BYTES];
	} message;
	int result = 0;

	if (!nl->events)
		return -ENOTCONN;

	while (!result) {
		struct sockaddr_nl sender = { 0 };
		socklen_t size = sizeof(sender);
		ssize_t length = recvfrom(nl_socket_get_fd(nl->events), &message, sizeof(message),
					  MSG_DONTWAIT, (struct sockaddr *)&sender, &size);

		if (length < 0)
			return errno == EAGAIN ? 0 : -errno;
		if (!sender.nl_pid && nlmsg_ok(&message.header, (int)length) &&
		    message.header.nlmsg_type == nl->family)
			result = decode_event(&message.header, event);
	}
	return result;
}

int mrcnl_next_event(struct mrcnl *nl, struct mrcnl_event *event)
{
	return record_outcome(nl, receive_event(nl, event));
}
