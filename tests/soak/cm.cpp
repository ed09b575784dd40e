// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cm.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

namespace {

// rdma_cm itself would try for over a minute.
constexpr int patience_ms = 20000;

// For a call that returns -1 and sets errno.
void must_succeed(int result, Caller caller = Caller::current())
{
	must(result ? errno : 0, caller);
}

void enter_namespace(const std::string &path)
{
	const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
	const int error = setns(fd, CLONE_NEWNET) ? errno : 0;

	close(fd);
	must(error);
}

sockaddr_in6 address_of(int host)
{
	sockaddr_in6 address = {};

	address.sin6_family = AF_INET6;
	inet_pton(AF_INET6, variable("MRC_ADDR_" + std::to_string(host)).c_str(),
		  &address.sin6_addr);
	return address;
}

void start_qp(rdma_cm_id *id, Endpoint &endpoint)
{
	for (const ibv_qp_state state : { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS }) {
		Step step = {};

		step.attr.qp_state = state;
		must_succeed(rdma_init_qp_attr(id, &step.attr, &step.mask));
		must(endpoint.apply(step));
	}
}

} // namespace

CmConnection::CmConnection(int from, Endpoint &active, int to, Endpoint &passive, uint8_t rd_atomic)
	: channel_(rdma_create_event_channel(), rdma_destroy_event_channel),
	  listener_(create_id(to)), active_(create_id(from))
{
	sockaddr_in6 there = address_of(to);
	rdma_conn_param parameters = {};

	must_succeed(rdma_bind_addr(listener_.get(), reinterpret_cast<sockaddr *>(&there)));
	must_succeed(rdma_listen(listener_.get(), 1));
	must_succeed(rdma_resolve_addr(active_.get(), nullptr, rdma_get_local_addr(listener_.get()),
				       patience_ms));
	expect_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	must_succeed(rdma_resolve_route(active_.get(), patience_ms));
	expect_event(RDMA_CM_EVENT_ROUTE_RESOLVED);

	parameters.responder_resources = parameters.initiator_depth = rd_atomic;
	parameters.retry_count = 7;
	parameters.qp_num = active.qp->qp_num;
	must_succeed(rdma_connect(active_.get(), &parameters));
	passive_.reset(expect_event(RDMA_CM_EVENT_CONNECT_REQUEST));
	start_qp(passive_.get(), passive);
	parameters.qp_num = passive.qp->qp_num;
	must_succeed(rdma_accept(passive_.get(), &parameters));
	expect_event(RDMA_CM_EVENT_CONNECT_RESPONSE);
	start_qp(active_.get(), active);
	must_succeed(rdma_establish(active_.get()));
	expect_event(RDMA_CM_EVENT_ESTABLISHED);
}

CmConnection::~CmConnection()
{
	rdma_disconnect(active_.get());
}

// An ID belongs to the namespace in which it was made.
Owned<rdma_cm_id> CmConnection::create_id(int host) const
{
	rdma_cm_id *id = nullptr;

	must(channel_ ? 0 : ENODEV);
	enter_namespace("/run/netns/h" + std::to_string(host));
	const int error = rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP) ? errno : 0;
	enter_namespace("/proc/1/ns/net");
	must(error);
	return own(id, rdma_destroy_id);
}

rdma_cm_id *CmConnection::expect_event(rdma_cm_event_type type) const
{
	pollfd events = { .fd = channel_->fd, .events = POLLIN, .revents = 0 };
	rdma_cm_event *event;

	must(poll(&events, 1, patience_ms) == 1 ? 0 : ETIMEDOUT);
	must_succeed(rdma_get_cm_event(channel_.get(), &event));
	const rdma_cm_event seen = *event;
	rdma_ack_cm_event(event);
	if (seen.event != type)
		throw std::runtime_error(rdma_event_str(seen.event));
	return seen.id;
}
