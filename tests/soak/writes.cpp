// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Writes with immediates, on an RC or an MRC QP.
#include <unistd.h>

#include <cstring>

#include "connection.h"

namespace {

class Writes final : public Connection {
public:
	Writes(int from, int to, Random &random)
		: random_(random), here_(open_host(from)), there_(open_host(to))
	{
		connect(sender_, receiver_, random_path(random));
	}

	std::optional<size_t> send_batch() override;
	bool deregister_under_traffic() override;

private:
	size_t post_batch();

	Random &random_;
	const Host here_, there_;
	const ibv_qp_type type_ = random_() % 2 ? IBV_QPT_RC : IBV_QPT_MRC;
	Buffer source_{ here_, buffer_size, { .misalignment = random_() % page } };
	Buffer target_{ there_, buffer_size, { .misalignment = random_() % page } };
	Endpoint sender_{ here_, type_ }, receiver_{ there_, type_ };
};

// Fills the target with new bytes, in messages with their ends for immediates. Returns how many.
size_t Writes::post_batch()
{
	std::vector<Write> writes;
	size_t at = 0;

	source_.fill();
	for (const size_t end : cut_buffer(random_)) {
		writes.push_back({ .id = writes.size(),
				   .from = { source_.sge(at, end - at) },
				   .to = target_.at(at),
				   .imm = end });
		at = end;
	}
	receiver_.post_receives(writes.size());
	must(sender_.try_post(writes));
	return writes.size();
}

std::optional<size_t> Writes::send_batch()
{
	const size_t count = post_batch();

	for (size_t id = 0; id < count; id++) {
		const auto sent = next_completion(sender_.qp->send_cq);

		if (!sent)
			return std::nullopt;
		// The write succeeded, so its receive has completed before it.
		const auto received = poll_one(receiver_.qp->recv_cq);
		require(sent->wr_id == id && received && received->wr_id == id &&
				received->status == IBV_WC_SUCCESS,
			"each message completes once at both ends, in order");
		require(same(target_.bytes(0, received->imm_data),
			     source_.bytes(0, received->imm_data)),
			"an immediate comes after all the data before it");
	}
	require(target_.holds_only(source_.bytes()), "the target is exactly the source");
	return buffer_size;
}

bool Writes::deregister_under_traffic()
{
	const size_t count = post_batch();
	const bool at_target = random_() % 2;

	usleep(random_() % 20000);
	if (at_target) {
		target_.deregister();
		target_.clear();
	} else {
		source_.deregister();
		source_.clear();
	}
	for (size_t id = 0; id < count && next_completion(sender_.qp->send_cq); id++)
		;
	receiver_.move_to(IBV_QPS_ERR);
	// The earlier batches and this one have no zeros.
	require(at_target ? target_.is_blank() : !memchr(target_.bytes().data(), 0, buffer_size),
		"deregistered memory is neither written nor read");
	return true;
}

} // namespace

std::unique_ptr<Connection> connect_writes(int from, int to, Random &random)
{
	return std::make_unique<Writes>(from, to, random);
}
