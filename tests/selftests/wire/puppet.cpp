// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// usage: verbs_puppet DEVICE FD
//
// One QP that a script works. FD is a file that becomes its memory, at address 0x7f0000000000.
// Each line of input is "COMMAND KEY=VALUE...", and is answered by a line of JSON.
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <infiniband/mrcdv.h>

#include "mrcnl.h"

namespace {

constexpr uint64_t iova = 0x7f0000000000;
constexpr unsigned queue_depth = 64;
constexpr unsigned remote_write = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
constexpr unsigned remote_read = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

using Arguments = std::map<std::string, std::string>;

uint64_t number(const Arguments &args, const std::string &key)
{
	if (!args.contains(key))
		throw std::runtime_error(key + " is missing");
	return std::stoull(args.at(key));
}

void check(int error, const char *what)
{
	if (error)
		throw std::system_error(error < 0 ? errno : error, std::generic_category(), what);
}

template <typename T>
T *check(T *object, const char *what)
{
	check(object ? 0 : -1, what);
	return object;
}

ibv_context *open_device(const std::string &name)
{
	ibv_device **list = check(ibv_get_device_list(nullptr), "list devices");

	for (ibv_device **device = list; *device; device++)
		if (name == ibv_get_device_name(*device))
			return check(ibv_open_device(*device), "open the device");
	throw std::runtime_error("no device " + name);
}

ibv_gid parse_gid(const std::string &text)
{
	ibv_gid gid;

	if (inet_pton(AF_INET6, text.c_str(), gid.raw) != 1)
		throw std::runtime_error("not a GID: " + text);
	return gid;
}

ibv_ah_attr peer_address(const Arguments &args)
{
	ibv_ah_attr address = {};

	address.is_global = 1;
	address.port_num = 1;
	address.grh.hop_limit = 64;
	address.grh.sgid_index = number(args, "gid_index");
	address.grh.dgid = parse_gid(args.at("peer_gid"));
	return address;
}

ibv_sge local_memory(const Arguments &args)
{
	return { number(args, "local"), static_cast<uint32_t>(number(args, "length")),
		 static_cast<uint32_t>(number(args, "lkey")) };
}

// What it makes lasts until the next "create", or until the process ends.
class Puppet {
public:
	Puppet(const std::string &device, int fd);

	std::string keys(const Arguments &args);
	std::string new_key(const Arguments &args);
	std::string create(const Arguments &args);
	std::string start_ud(const Arguments &args);
	std::string to_rtr(const Arguments &args);
	std::string to_rts(const Arguments &args);
	std::string to_state(const Arguments &args);
	std::string post(const Arguments &args);
	std::string bind(const Arguments &args);
	std::string receive(const Arguments &args);
	std::string poll(const Arguments &args);
	std::string counters(const Arguments &args);

private:
	ibv_mr *register_memory(ibv_pd *pd, unsigned access);
	std::string take_completions();
	std::string take_events();

	ibv_context *context_;
	ibv_pd *pd_;
	size_t size_;
	void *memory_;
	mrcnl *netlink_ = nullptr;
	ibv_mr *passing_ = nullptr;
	ibv_mr *behind_window_ = nullptr;
	ibv_mw *window_ = nullptr;
	ibv_ah *ah_ = nullptr;
	ibv_cq *cq_ = nullptr;
	ibv_qp *qp_ = nullptr;
};

Puppet::Puppet(const std::string &device, int fd)
	: context_(open_device(device)), pd_(check(ibv_alloc_pd(context_), "allocate a PD")),
	  size_(lseek(fd, 0, SEEK_END)),
	  memory_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))
{
	check(memory_ == MAP_FAILED ? -1 : 0, "map the memory");
	check(fcntl(context_->async_fd, F_SETFL, O_NONBLOCK), "set O_NONBLOCK");
	check(-mrcnl_open(&netlink_), "open netlink");
}

ibv_mr *Puppet::register_memory(ibv_pd *pd, unsigned access)
{
	return check(ibv_reg_mr_iova2(pd, memory_, size_, iova, access), "register the memory");
}

// One key that lets a peer write, one that lets it do anything, and three that allow nothing.
std::string Puppet::keys(const Arguments &)
{
	ibv_pd *other_pd = check(ibv_alloc_pd(context_), "allocate a PD");
	ibv_mr *stale = register_memory(pd_, remote_write | remote_read);
	uint32_t stale_key = stale->rkey;

	check(ibv_dereg_mr(stale), "deregister the memory");
	return fmt::format(R"("good": {}, "full": {}, "local": {}, "foreign": {}, "stale": {})",
			   register_memory(pd_, remote_write)->rkey,
			   register_memory(pd_, remote_write | remote_read)->rkey,
			   register_memory(pd_, IBV_ACCESS_LOCAL_WRITE)->rkey,
			   register_memory(other_pd, remote_write | remote_read)->rkey, stale_key);
}

// A key that lets a peer do anything, until the next call.
std::string Puppet::new_key(const Arguments &)
{
	if (passing_)
		check(ibv_dereg_mr(passing_), "deregister the memory");
	passing_ = register_memory(pd_, remote_write | remote_read);
	return fmt::format(R"("key": {})", passing_->rkey);
}

std::string Puppet::create(const Arguments &args)
{
	ibv_qp_init_attr init = {};
	ibv_qp_attr attr = {};
	bool ud = number(args, "ud");

	if (window_)
		check(ibv_dealloc_mw(std::exchange(window_, nullptr)), "deallocate the window");
	if (qp_) {
		check(ibv_destroy_qp(qp_), "destroy the QP");
		check(ibv_destroy_cq(cq_), "destroy the CQ");
	}
	cq_ = check(ibv_create_cq(context_, number(args, "cq_depth"), nullptr, nullptr, 0),
		    "create a CQ");
	init.send_cq = init.recv_cq = cq_;
	init.cap = { queue_depth, queue_depth, 1, 1, 0 };
	init.qp_type = ud ? IBV_QPT_UD : number(args, "rc") ? IBV_QPT_RC : IBV_QPT_MRC;
	init.sq_sig_all = 1;
	qp_ = check(ibv_create_qp(pd_, &init), "create a QP");

	attr.qp_state = IBV_QPS_INIT;
	attr.port_num = 1;
	attr.qp_access_flags = (number(args, "writable") ? IBV_ACCESS_REMOTE_WRITE : 0) |
			       (number(args, "readable") ? remote_read : 0);
	attr.qkey = number(args, "qkey");
	check(ibv_modify_qp(qp_, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				    (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)),
	      "move to INIT");
	return fmt::format(R"("qpn": {}, "cq_depth": {})", qp_->qp_num, cq_->cqe);
}

// Takes a UD QP to RTS, and names the host that it sends to.
std::string Puppet::start_ud(const Arguments &args)
{
	ibv_ah_attr address = peer_address(args);
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(qp_, &attr, IBV_QP_STATE), "move to RTR");
	attr.qp_state = IBV_QPS_RTS;
	check(ibv_modify_qp(qp_, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN), "move to RTS");
	if (ah_)
		check(ibv_destroy_ah(ah_), "destroy the address handle");
	ah_ = check(ibv_create_ah(pd_, &address), "create an address handle");
	return {};
}

std::string Puppet::to_rtr(const Arguments &args)
{
	mrcdv_qp_attr mrc = {};
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = static_cast<ibv_mtu>(__builtin_ctz(number(args, "pmtu") / 128));
	attr.dest_qp_num = number(args, "peer_qpn");
	attr.rq_psn = number(args, "psn");
	attr.min_rnr_timer = 1;
	attr.max_dest_rd_atomic = number(args, "rd_atomic");
	attr.ah_attr = peer_address(args);
	mrc.comp_mask = MRCDV_QP_MAX_WIMM_DEST | MRCDV_QP_CAPS;
	mrc.mpr_dest = number(args, "mpr");
	if (mrc.mpr_dest)
		mrc.comp_mask |= MRCDV_QP_MPR_DEST;
	mrc.max_wimm_dest = number(args, "max_wimm");
	mrc.caps = (number(args, "dynamic_mpr") ? MRCDV_QP_CAP_DYNAMIC_MPR : 0) |
		   (number(args, "trim_nack") ? 0 : MRCDV_QP_CAP_PEER_NO_TRIM_NACK) |
		   (number(args, "service_time") ? 0 : MRCDV_QP_CAP_PEER_NO_SERVICE_TIME);
	check(mrcdv_modify_qp(qp_, &attr,
			      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				      IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				      IBV_QP_MIN_RNR_TIMER,
			      &mrc),
	      "move to RTR");
	return {};
}

std::string Puppet::to_rts(const Arguments &args)
{
	mrcdv_qp_attr mrc = {};
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_RTS;
	attr.sq_psn = number(args, "psn");
	attr.max_rd_atomic = number(args, "rd_atomic");
	attr.rnr_retry = number(args, "rnr_retry");
	mrc.comp_mask = MRCDV_QP_MAX_WIMM | MRCDV_QP_TIMEOUT | MRCDV_QP_RETRY;
	mrc.mpr = number(args, "mpr");
	if (mrc.mpr)
		mrc.comp_mask |= MRCDV_QP_MPR;
	mrc.max_wimm = number(args, "max_wimm");
	mrc.timeout = number(args, "timeout");
	mrc.retry_linear = number(args, "retry_linear");
	mrc.retry_exp = number(args, "retry_exp");
	check(mrcdv_modify_qp(qp_, &attr,
			      IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				      IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
			      &mrc),
	      "move to RTS");
	return {};
}

std::string Puppet::to_state(const Arguments &args)
{
	ibv_qp_attr attr = {};

	attr.qp_state = static_cast<ibv_qp_state>(number(args, "state"));
	check(ibv_modify_qp(qp_, &attr, IBV_QP_STATE), "change the state");
	return {};
}

std::string Puppet::post(const Arguments &args)
{
	ibv_sge sge = local_memory(args);
	uint32_t key = number(args, "rkey");
	ibv_send_wr wr = {}, *bad;

	wr.wr_id = number(args, "id");
	wr.sg_list = &sge;
	wr.num_sge = sge.length ? 1 : 0;
	wr.opcode = static_cast<ibv_wr_opcode>(number(args, "opcode"));
	wr.imm_data = htonl(number(args, "imm"));
	if (wr.opcode == IBV_WR_LOCAL_INV || wr.opcode == IBV_WR_SEND_WITH_INV)
		wr.invalidate_rkey = key;
	wr.send_flags = (number(args, "solicited") ? IBV_SEND_SOLICITED : 0) |
			(number(args, "fence") ? IBV_SEND_FENCE : 0);
	if (qp_->qp_type == IBV_QPT_UD)
		wr.wr.ud = { ah_, static_cast<uint32_t>(number(args, "peer_qpn")), key };
	else if (args.contains("compare_add"))
		wr.wr.atomic = { number(args, "va"), number(args, "compare_add"),
				 number(args, "swap"), key };
	else
		wr.wr.rdma = { number(args, "va"), key };
	check(ibv_post_send(qp_, &wr, &bad), "post a request");
	return {};
}

std::string Puppet::bind(const Arguments &args)
{
	ibv_send_wr wr = {}, *bad;

	if (!behind_window_)
		behind_window_ = register_memory(pd_, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	if (!window_)
		window_ = check(ibv_alloc_mw(pd_, IBV_MW_TYPE_2), "allocate a window");
	wr.wr_id = number(args, "id");
	wr.opcode = IBV_WR_BIND_MW;
	wr.bind_mw = { window_,
		       static_cast<uint32_t>((window_->rkey & ~0xffU) | number(args, "low_key")),
		       { behind_window_, iova, size_, remote_write | remote_read } };
	check(ibv_post_send(qp_, &wr, &bad), "bind the window");
	return fmt::format(R"("key": {})", wr.bind_mw.rkey);
}

std::string Puppet::receive(const Arguments &args)
{
	ibv_sge sge = local_memory(args);
	ibv_recv_wr wr = {}, *bad;

	wr.wr_id = number(args, "id");
	wr.sg_list = &sge;
	wr.num_sge = sge.length ? 1 : 0;
	for (uint64_t count = number(args, "count"); count; count--, wr.wr_id++)
		check(ibv_post_recv(qp_, &wr, &bad), "post a receive");
	return {};
}

std::string Puppet::take_completions()
{
	std::string list;
	ibv_wc wc = {};

	while (ibv_poll_cq(cq_, 1, &wc) == 1)
		list += fmt::format(
			"{}[{}, {}, {}, {}, {}, {}]", list.empty() ? "" : ", ", wc.wr_id,
			static_cast<int>(wc.status), wc.byte_len,
			wc.wc_flags & IBV_WC_WITH_IMM ? std::to_string(ntohl(wc.imm_data)) : "null",
			wc.src_qp,
			wc.wc_flags & IBV_WC_WITH_INV ? std::to_string(wc.invalidated_rkey) :
							"null");
	return list;
}

std::string Puppet::take_events()
{
	ibv_async_event event;
	std::string list;

	while (!ibv_get_async_event(context_, &event)) {
		list += fmt::format("{}{}", list.empty() ? "" : ", ",
				    static_cast<int>(event.event_type));
		ibv_ack_async_event(&event);
	}
	return list;
}

std::string Puppet::poll(const Arguments &)
{
	std::string completions = take_completions(), events = take_events();
	ibv_qp_init_attr init;
	ibv_qp_attr attr;

	check(ibv_query_qp(qp_, &attr, IBV_QP_STATE, &init), "query the QP");
	return fmt::format(R"("completions": [{}], "events": [{}], "state": {})", completions,
			   events, static_cast<int>(attr.qp_state));
}

// By netlink, since sysfs may give the values of a few milliseconds ago.
std::string Puppet::counters(const Arguments &)
{
	mrcnl_stats *list;
	int count = mrcnl_list_stats(netlink_, ibv_get_device_name(context_->device), &list);
	std::string members;

	check(count < 0 ? -count : 0, "read the counters");
	for (int i = 0; i < count; i++)
		members += fmt::format(R"({}"{}": {})", i ? ", " : "", list[i].counter.name,
				       list[i].counter.value);
	std::free(list);
	return members;
}

std::string obey(Puppet &puppet, const std::string &line)
{
	static const std::map<std::string, std::string (Puppet::*)(const Arguments &)> commands = {
		{ "keys", &Puppet::keys },	   { "create", &Puppet::create },
		{ "rtr", &Puppet::to_rtr },	   { "rts", &Puppet::to_rts },
		{ "state", &Puppet::to_state },	   { "post", &Puppet::post },
		{ "receive", &Puppet::receive },   { "poll", &Puppet::poll },
		{ "counters", &Puppet::counters }, { "new_key", &Puppet::new_key },
		{ "start_ud", &Puppet::start_ud }, { "bind", &Puppet::bind },
	};
	std::istringstream words(line);
	std::string command, word;
	Arguments args;

	words >> command;
	while (words >> word)
		args[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
	if (!commands.contains(command))
		throw std::runtime_error("no command " + command);
	return (puppet.*commands.at(command))(args);
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc != 3)
		throw std::runtime_error("usage: verbs_puppet DEVICE FD");

	Puppet puppet(argv[1], std::stoi(argv[2]));

	for (std::string line; std::getline(std::cin, line);)
		std::cout << '{' << obey(puppet, line) << '}' << std::endl;
	return 0;
} catch (const std::exception &error) {
	std::cerr << "verbs_puppet: " << error.what() << '\n';
	return 1;
}
