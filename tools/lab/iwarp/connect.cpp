// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Preloaded, this lets `mrcperf --no-verify` run on siw, so that the benchmarks can give every
// contender one load. mrcperf connects its QP by GID, as RoCE does, but an iWARP device has no
// such GID and connects only through rdma_cm. Nothing here touches the writes.
//
// $IWARP_ADDRESS is this end's IPv4 address, and $IWARP_PORT the port on which both ends meet.
// The end with the higher address listens, and must be mrcperf's server, which connects first.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <err.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace {

template <typename Function>
Function *original(Function &, const char *name)
{
	return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
}

void must(int failed, const char *action)
{
	if (failed)
		err(1, "iWARP: cannot %s", action);
}

const char *variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(1, "iWARP: %s is not set", name);
	return value;
}

sockaddr_in own_address()
{
	sockaddr_in address = {};

	address.sin_family = AF_INET;
	address.sin_addr.s_addr = inet_addr(variable("IWARP_ADDRESS"));
	return address;
}

sockaddr *generic(sockaddr_in &address)
{
	return reinterpret_cast<sockaddr *>(&address);
}

// The connection lasts until the process ends, so its IDs are never destroyed.
void join(uint32_t qp_number, const ibv_gid &peer_gid)
{
	const uint16_t port = htons(strtol(variable("IWARP_PORT"), nullptr, 10));
	sockaddr_in own = own_address(), peer = own;
	rdma_conn_param parameters = {};
	rdma_cm_id *id;

	parameters.qp_num = qp_number;
	std::memcpy(&peer.sin_addr, &peer_gid.raw[12], sizeof(peer.sin_addr));
	must(rdma_create_id(nullptr, &id, nullptr, RDMA_PS_TCP), "create an ID");
	if (ntohl(own.sin_addr.s_addr) < ntohl(peer.sin_addr.s_addr)) {
		peer.sin_port = port;
		must(rdma_resolve_addr(id, generic(own), generic(peer), 10000), "find the peer");
		must(rdma_resolve_route(id, 10000), "find a route");
		must(rdma_connect(id, &parameters), "connect");
		return;
	}

	own.sin_port = port;
	must(rdma_bind_addr(id, generic(own)) || rdma_listen(id, 1), "listen");
	// The client connects only after it has heard from this process, which therefore cannot wait.
	std::thread([=]() mutable {
		rdma_cm_id *request;

		must(rdma_get_request(id, &request) || rdma_accept(request, &parameters), "accept");
	}).detach();
}

} // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): libibverbs chose the name.
int _ibv_query_gid_ex(ibv_context *, uint32_t, uint32_t index, ibv_gid_entry *entry, uint32_t,
		      size_t)
{
	const in_addr address = own_address().sin_addr;

	*entry = {};
	entry->gid_index = index;
	entry->gid_type = IBV_GID_TYPE_ROCE_V2;
	entry->gid.raw[10] = entry->gid.raw[11] = 0xff;
	std::memcpy(&entry->gid.raw[12], &address, sizeof(address));
	return 0;
}

// siw's provider refuses a QP that has no receive queue, and a receive that has no buffer.
// Plain writes consume no receives, so those that mrcperf's server posts can be dropped.
ibv_qp *ibv_create_qp(ibv_pd *pd, ibv_qp_init_attr *attr)
{
	pd->context->ops.post_recv = [](ibv_qp *, ibv_recv_wr *, ibv_recv_wr **) { return 0; };
	attr->cap.max_recv_wr = std::max(attr->cap.max_recv_wr, 1U);
	return original(ibv_create_qp, "ibv_create_qp")(pd, attr);
}

// rdma_cm takes the QP from INIT to RTS by itself.
int ibv_modify_qp(ibv_qp *qp, ibv_qp_attr *attr, int mask)
{
	if (attr->qp_state == IBV_QPS_INIT)
		return original(ibv_modify_qp, "ibv_modify_qp")(qp, attr, mask);
	if (attr->qp_state == IBV_QPS_RTR)
		join(qp->qp_num, attr->ah_attr.grh.dgid);
	return 0;
}
