// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "queues.h"

#include <infiniband/mrcdv.h>
#include <mrc.h>

namespace mrcperf {
namespace {

class VerbsQueues final : public Queues {
public:
	VerbsQueues(const Device &device, const std::string &type, int cq_entries)
		: type_(type), channel_(created(ibv_create_comp_channel(device.context()),
						"create a completion channel")),
		  cq_(created(
			  ibv_create_cq(device.context(), cq_entries, nullptr, channel_.get(), 0),
			  "create a CQ"))
	{
	}

	void create_qp(ibv_pd *pd, const ibv_qp_cap &cap) override
	{
		ibv_qp_init_attr init = {};

		init.send_cq = init.recv_cq = cq_.get();
		init.cap = cap;
		init.qp_type = type_ == "mrc" ? IBV_QPT_MRC :
			       type_ == "ud"  ? IBV_QPT_UD :
						IBV_QPT_RC;
		qps_.emplace_back(
			created(ibv_create_qp(pd, &init), "create a QP of type " + type_));
	}

	uint32_t qp_number(size_t qp) const override
	{
		return qps_[qp]->qp_num;
	}

	int modify_qp(size_t qp, ibv_qp_attr &attr, int mask) override
	{
		return ibv_modify_qp(qps_[qp].get(), &attr, mask);
	}

	int enable_dynamic_mpr(size_t qp) override
	{
		mrcdv_qp_attr mrc = {};

		mrc.comp_mask = MRCDV_QP_CAPS;
		mrc.caps = MRCDV_QP_CAP_DYNAMIC_MPR;
		return mrcdv_modify_qp(qps_[qp].get(), nullptr, 0, &mrc);
	}

	int post_send(size_t qp, ibv_send_wr *wr) override
	{
		ibv_send_wr *bad;

		return ibv_post_send(qps_[qp].get(), wr, &bad);
	}

	int post_recv(size_t qp, ibv_recv_wr *wr) override
	{
		ibv_recv_wr *bad;

		return ibv_post_recv(qps_[qp].get(), wr, &bad);
	}

	int poll_cq(int entries, ibv_wc *wc) override
	{
		return ibv_poll_cq(cq_.get(), entries, wc);
	}

	int req_notify_cq(bool solicited_only) override
	{
		return ibv_req_notify_cq(cq_.get(), solicited_only);
	}

	int channel_fd() const override
	{
		return channel_->fd;
	}

	bool consume_event() override
	{
		ibv_cq *cq;
		void *cookie;

		if (ibv_get_cq_event(channel_.get(), &cq, &cookie))
			return false;
		ibv_ack_cq_events(cq, 1);
		return true;
	}

private:
	std::string type_;
	Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
	Owned<ibv_cq, ibv_destroy_cq> cq_;
	std::vector<Owned<ibv_qp, ibv_destroy_qp>> qps_;
};

class LibmrcQueues final : public Queues {
public:
	LibmrcQueues(const Device &device, int cq_entries)
	{
		mrc_device_attr attr;
		mrc_comp_channel *channel;
		int supported = 0;

		if (mrc_query_device(device.context(), &attr, &supported) || !supported)
			fail("{} is not an MRC device; try --qp rc", device.name());
		context_.reset(created(mrc_create_context(device.context(), nullptr),
				       "create an MRC context"));
		check(mrc_create_comp_channel(context_.get(), &channel),
		      "create a completion channel");
		channel_.reset(channel);
		check(mrc_get_comp_channel_fd(channel, &fd_) ? errno : 0,
		      "get the completion channel's descriptor");
		cq_.reset(created(mrc_create_cq(context_.get(), cq_entries, nullptr, channel, 0),
				  "create a CQ"));
	}

	void create_qp(ibv_pd *pd, const ibv_qp_cap &cap) override
	{
		mrc_qp_init_attr init = {};

		init.send_cq = init.recv_cq = cq_.get();
		init.cap = cap;
		init.pd = pd;
		qps_.emplace_back(created(mrc_create_qp(context_.get(), &init), "create a QP"));
	}

	uint32_t qp_number(size_t qp) const override
	{
		uint32_t number;

		check(mrc_get_qpn(qps_[qp].get(), &number) ? errno : 0, "get the QP's number");
		return number;
	}

	int modify_qp(size_t qp, ibv_qp_attr &attr, int mask) override
	{
		mrc_qp_attr none = {};

		return mrc_modify_qp(qps_[qp].get(), &attr, mask, &none, 0);
	}

	int enable_dynamic_mpr(size_t qp) override
	{
		ibv_qp_attr none = {};
		mrc_qp_attr mrc = {};

		mrc.cap = MRC_QP_CAP_DYNAMIC_MPR;
		return mrc_modify_qp(qps_[qp].get(), &none, 0, &mrc, MRC_QP_CAP);
	}

	int post_send(size_t qp, ibv_send_wr *wr) override
	{
		ibv_send_wr *bad;

		return mrc_post_send(qps_[qp].get(), wr, &bad);
	}

	int post_recv(size_t qp, ibv_recv_wr *wr) override
	{
		ibv_recv_wr *bad;

		return mrc_post_recv(qps_[qp].get(), wr, &bad);
	}

	int poll_cq(int entries, ibv_wc *wc) override
	{
		return mrc_poll_cq(cq_.get(), entries, wc);
	}

	int req_notify_cq(bool solicited_only) override
	{
		return mrc_req_notify_cq(cq_.get(), solicited_only);
	}

	int channel_fd() const override
	{
		return fd_;
	}

	bool consume_event() override
	{
		mrc_cq *cq;
		void *cookie;

		if (mrc_get_cq_event(channel_.get(), &cq, &cookie))
			return false;
		mrc_ack_cq_events(cq, 1);
		return true;
	}

private:
	Owned<mrc_context, mrc_destroy_context> context_;
	Owned<mrc_comp_channel, mrc_destroy_comp_channel> channel_;
	Owned<mrc_cq, mrc_destroy_cq> cq_;
	std::vector<Owned<mrc_qp, mrc_destroy_qp>> qps_;
	int fd_ = -1;
};

} // namespace

std::unique_ptr<Queues> Queues::create(const Device &device, const std::string &type,
				       int cq_entries)
{
	if (type == "libmrc")
		return std::make_unique<LibmrcQueues>(device, cq_entries);
	return std::make_unique<VerbsQueues>(device, type, cq_entries);
}

} // namespace mrcperf
