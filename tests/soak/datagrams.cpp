// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Datagrams, which a fault may lose, but never damage or repeat.
#include <unistd.h>

#include <chrono>

#include "connection.h"

namespace {

constexpr size_t most_bytes = 4096, slot_size = sizeof(ibv_grh) + most_bytes;
// More receives than a batch needs, so that a duplicate would find one.
constexpr size_t batch = 32, slots = 2 * batch;
// The device gives up on a datagram after about a second.
constexpr auto patience = std::chrono::seconds(5);

class Datagrams final : public Connection {
public:
	Datagrams(int from, int to, Random &random);

	std::optional<size_t> send_batch() override;

	bool deregister_under_traffic() override
	{
		return false;
	}

private:
	struct Sent {
		size_t at;
		size_t length;
		bool arrived;
	};

	void post_receive(size_t slot);
	void take(const ibv_wc &wc);

	Random &random_;
	const Host here_, there_;
	// Its own, so that a late datagram for an earlier QP of the same number is not let in.
	const uint32_t qkey_ = random_() % INT32_MAX;
	Buffer source_{ here_, buffer_size }, target_{ there_, slots *slot_size };
	Owned<ibv_ah> ah_ = { nullptr, ibv_destroy_ah };
	Endpoint sender_{ here_, IBV_QPT_UD }, receiver_{ there_, IBV_QPT_UD };
	std::vector<Sent> sent_; // by immediate
};

Datagrams::Datagrams(int from, int to, Random &random)
	: random_(random), here_(open_host(from)), there_(open_host(to))
{
	ibv_ah_attr address = here_.address_of(there_);

	ah_ = own(ibv_create_ah(here_.pd.get(), &address), ibv_destroy_ah);
	source_.fill();
	connect(sender_, receiver_, { .qkey = qkey_ });
	for (size_t slot = 0; slot < slots; slot++)
		post_receive(slot);
}

void Datagrams::post_receive(size_t slot)
{
	receiver_.receive(slot, { target_.sge(slot * slot_size, slot_size) });
}

void Datagrams::take(const ibv_wc &wc)
{
	require(wc.imm_data < sent_.size() && wc.src_qp == sender_.qp->qp_num,
		"only what was sent arrives");
	Sent &sent = sent_[wc.imm_data];

	require(!sent.arrived, "no datagram arrives twice");
	require(wc.byte_len == sizeof(ibv_grh) + sent.length &&
			same(target_.bytes(wc.wr_id * slot_size + sizeof(ibv_grh), sent.length),
			     source_.bytes(sent.at, sent.length)),
		"a datagram arrives as it was sent");
	sent.arrived = true;
	post_receive(wc.wr_id);
}

std::optional<size_t> Datagrams::send_batch()
{
	size_t bytes = 0;

	for (size_t count = 0; count < batch; count++) {
		const size_t length = random_() % (random_() % 2 ? 100 : most_bytes + 1);
		const size_t at = random_() % (buffer_size - length);

		sender_.post(Send{ .from = { source_.sge(at, length) },
				   .to = { ah_.get(), receiver_.qp->qp_num, qkey_ },
				   .imm = sent_.size() });
		sent_.push_back({ at, length, false });
		bytes += length;
	}
	for (size_t count = 0; count < batch; count++)
		if (!next_completion(sender_.qp->send_cq))
			return std::nullopt;

	const auto deadline = std::chrono::steady_clock::now() + patience;
	for (size_t missing = batch;;) {
		if (const auto wc = poll_one(receiver_.qp->recv_cq)) {
			if (wc->status != IBV_WC_SUCCESS)
				return std::nullopt;
			take(*wc);
			missing--;
		} else if (!missing) {
			return bytes;
		} else if (std::chrono::steady_clock::now() > deadline) {
			return std::nullopt;
		} else {
			usleep(5000);
		}
	}
}

} // namespace

std::unique_ptr<Connection> connect_datagrams(int from, int to, Random &random)
{
	return std::make_unique<Datagrams>(from, to, random);
}
