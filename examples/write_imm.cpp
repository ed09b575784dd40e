// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Plain verbs with IBV_QPT_MRC: one device writes a megabyte to another, over every path.
// Both ends are in one process. Between two hosts, a struct Address would go over a socket.
//
//	c++ -std=c++20 write_imm.cpp -libverbs -o write_imm
//	./write_imm mrc0 1 mrc1 1
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/mrcdv.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr uint32_t size = 1 << 20;

// All that the peer has to know.
struct Address {
	ibv_gid gid;
	uint32_t qpn;
	ibv_mtu mtu;
	uint64_t buffer;
	uint32_t rkey;
};

struct End {
	uint32_t words[size / 4];
	uint8_t gid_index;
	ibv_cq *cq;
	ibv_qp *qp;
	ibv_mr *mr;
	Address address;
};

template <typename Object>
Object *made(Object *object, const char *what)
{
	if (!object)
		err(1, "cannot %s", what);
	return object;
}

void check(int error, const char *what)
{
	if (error)
		errx(1, "cannot %s: %s", what, strerror(error < 0 ? errno : error));
}

ibv_context *open_device(const char *name)
{
	for (ibv_device **at = made(ibv_get_device_list(nullptr), "list devices"); *at; at++)
		if (!strcmp(ibv_get_device_name(*at), name))
			return made(ibv_open_device(*at), "open the device");
	errx(1, "there is no device %s", name);
}

void create(End &end, const char *device, const char *gid_index)
{
	ibv_context *context = open_device(device);
	ibv_pd *pd = made(ibv_alloc_pd(context), "allocate a PD");
	ibv_qp_init_attr init = {};
	ibv_port_attr port;
	ibv_gid gid;
	char *rest;

	end.gid_index = strtoul(gid_index, &rest, 10);
	if (rest == gid_index || *rest)
		errx(1, "'%s' is not a GID index", gid_index);
	end.cq = made(ibv_create_cq(context, 2, nullptr, nullptr, 0), "create a CQ");
	end.mr = made(
		ibv_reg_mr(pd, end.words, size, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE),
		"register memory");

	init.qp_type = IBV_QPT_MRC; // the one line that an RC program lacks
	init.send_cq = init.recv_cq = end.cq;
	init.cap.max_send_wr = init.cap.max_recv_wr = init.cap.max_send_sge = 1;
	end.qp = made(ibv_create_qp(pd, &init), "create a QP");

	check(ibv_query_port(context, 1, &port), "query the port");
	check(ibv_query_gid(context, 1, end.gid_index, &gid), "query the GID");
	end.address = { gid, end.qp->qp_num, port.active_mtu, uintptr_t(end.words), end.mr->rkey };
}

void connect(End &end, const Address &peer)
{
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_INIT;
	attr.port_num = 1;
	attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	check(ibv_modify_qp(end.qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
	      "go to INIT");

	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = peer.mtu < end.address.mtu ? peer.mtu : end.address.mtu;
	attr.dest_qp_num = peer.qpn;
	attr.ah_attr.port_num = attr.ah_attr.is_global = 1;
	attr.ah_attr.grh.sgid_index = end.gid_index;
	attr.ah_attr.grh.dgid = peer.gid;
	check(ibv_modify_qp(end.qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN),
	      "go to RTR");

	attr.qp_state = IBV_QPS_RTS;
	attr.timeout = 18; // with 7 retries, gives up after 9 s of silence
	check(ibv_modify_qp(end.qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT),
	      "go to RTS");
}

ibv_wc wait(End &end)
{
	ibv_wc wc;

	while (ibv_poll_cq(end.cq, 1, &wc) < 1)
		;
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "%s", ibv_wc_status_str(wc.status));
	return wc;
}

} // namespace

int main(int argc, char **argv)
{
	static End sender, receiver;
	ibv_recv_wr receive = {}, *bad_receive;
	ibv_send_wr write = {}, *bad_write;

	if (argc != 5)
		errx(2, "usage: write_imm FROM_DEVICE GID_INDEX TO_DEVICE GID_INDEX");
	create(sender, argv[1], argv[2]);
	create(receiver, argv[3], argv[4]);
	connect(sender, receiver.address);
	connect(receiver, sender.address);

	// An immediate takes a receive, which must be there first and needs no buffer.
	check(ibv_post_recv(receiver.qp, &receive, &bad_receive), "post a receive");

	for (uint32_t i = 0; i < size / 4; i++)
		sender.words[i] = ~i;
	ibv_sge data = { uintptr_t(sender.words), size, sender.mr->lkey };
	write.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
	write.send_flags = IBV_SEND_SIGNALED;
	write.sg_list = &data;
	write.num_sge = 1;
	write.imm_data = htonl(42);
	write.wr.rdma = { receiver.address.buffer, receiver.address.rkey };
	check(ibv_post_send(sender.qp, &write, &bad_write), "post a write");
	wait(sender);

	// Packets land in any order: only this completion says that all of them have.
	const ibv_wc wc = wait(receiver);
	if (memcmp(sender.words, receiver.words, size))
		errx(1, "the data differs");
	printf("received %u bytes with immediate %u\n", wc.byte_len, ntohl(wc.imm_data));
}
