// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "exchange.h"

namespace mrcctl {

Message new_message(int type, int flags, void *header, size_t size)
{
	Message message(nlmsg_alloc_simple(type, flags), nlmsg_free);

	if (!message || (header && nlmsg_append(message.get(), header, size, NLMSG_ALIGNTO)))
		throw std::bad_alloc();
	return message;
}

Outcome exchange(int protocol, const Message &request, Reader reader)
{
	std::unique_ptr<nl_sock, decltype(&nl_socket_free)> socket(nl_socket_alloc(),
								   nl_socket_free);
	auto deliver = [](nl_msg *answer, void *to) {
		(*static_cast<Reader *>(to))(nlmsg_hdr(answer));
		return static_cast<int>(NL_OK);
	};
	auto keep_errno = [](sockaddr_nl *, nlmsgerr *refusal, void *to) {
		*static_cast<int *>(to) = -refusal->error;
		return static_cast<int>(NL_STOP);
	};
	Outcome outcome = {};

	if (!socket)
		throw std::bad_alloc();
	if (reader)
		nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, deliver, &reader);
	nl_socket_modify_err_cb(socket.get(), NL_CB_CUSTOM, keep_errno, &outcome.refusal);

	int result = nl_connect(socket.get(), protocol);

	if (result >= 0)
		result = nl_send_auto(socket.get(), request.get());
	outcome.result = result < 0 ? result : nl_recvmsgs_default(socket.get());
	return outcome;
}

} // namespace mrcctl
