// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A user who is not root runs a program that uses every verb. Ahead of each of the provider's
// requests, the kernel gets some spoiled copies of it. Those that work may ruin the program, which
// then starts again.
#include <rdma/ib_user_ioctl_cmds.h>
#include <sys/mman.h>

#include <algorithm>

#include "intercept.h"
#include "mutator.h"

namespace {

constexpr size_t programs_per_round = 8, most_attributes = 12;
// The largest that a length can say, and some to catch a write beyond it.
constexpr size_t room = 0x10000, margin = 16;
constexpr uint8_t untouched = 0xcd;
// Without KASLR, as the lab boots: the direct map and the vmalloc area.
constexpr uint32_t kernel_pointer_tops[] = { 0xffff8880, 0xffffc900 };

struct Counts {
	uint64_t requests;
	uint64_t granted;
	bool rule_broken;
};

// A deep copy of a request, so that the kernel writes to none of the program's memory.
class Mutant {
public:
	Mutant(const ib_uverbs_ioctl_hdr &original, Dice &dice) : dice_(dice)
	{
		std::memcpy(static_cast<void *>(&header_), &original, original.length);
		for (size_t i = 0; i < header_.num_attrs; i++) {
			ib_uverbs_attr &attr = header_.attrs[i];

			if (!is_pointer(attr))
				continue;
			std::memcpy(buffers[i], reinterpret_cast<void *>(attr.data), attr.len);
			attr.data = reinterpret_cast<uintptr_t>(buffers[i]);
		}
	}

	void spoil();
	void submit(int fd, Counts &counts);

private:
	// Up to 8 bytes of input are in the attribute itself, but only outputs look like a stack.
	static bool is_pointer(const ib_uverbs_attr &attr)
	{
		const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));

		return attr.len > sizeof(attr.data) || (attr.len && attr.data - stack < 1 << 20);
	}

	void spoil_attribute(size_t index);

	static inline uint8_t buffers[most_attributes][room + margin];
	Dice &dice_;
	alignas(8) uint8_t storage_[sizeof(ib_uverbs_ioctl_hdr) +
				    most_attributes * sizeof(ib_uverbs_attr)] = {};
	ib_uverbs_ioctl_hdr &header_ = *reinterpret_cast<ib_uverbs_ioctl_hdr *>(storage_);
};

void Mutant::spoil_attribute(size_t index)
{
	ib_uverbs_attr &attr = header_.attrs[index];
	const bool has_buffer = attr.data == reinterpret_cast<uintptr_t>(buffers[index]);

	switch (dice_.below(12)) {
	case 0:
		attr.len = dice_.instead_of(attr.len, sizeof(attr.len));
		break;
	case 1:
		dice_.spoil_object(*dice_.pick({ &attr.attr_id, &attr.flags }));
		break;
	case 2:
		attr.data =
			dice_.pick<uint64_t>({ 0, 1, page - 1, UINT64_MAX, 0xffff888000100000 });
		break;
	default:
		if (has_buffer)
			dice_.spoil({ buffers[index], attr.len });
		else
			attr.data = dice_.instead_of(attr.data, 4) & UINT32_MAX;
	}
}

void Mutant::spoil()
{
	const size_t count = header_.num_attrs;

	if (!count || dice_.one_in(20)) {
		dice_.spoil_object(*dice_.pick({ &header_.object_id, &header_.method_id }));
	} else if (dice_.one_in(20)) {
		header_.attrs[dice_.below(count)] = header_.attrs[--header_.num_attrs];
		header_.length -= sizeof(ib_uverbs_attr);
	} else {
		// Of a command in the old style, the second is the request itself.
		spoil_attribute(count > 1 && dice_.one_in(2) ? 1 : dice_.below(count));
	}
}

void Mutant::submit(int fd, Counts &counts)
{
	std::vector<std::span<uint8_t>> offered;

	for (const ib_uverbs_attr &attr : std::span(header_.attrs, header_.num_attrs)) {
		for (uint8_t *buffer : buffers) {
			if (attr.data != reinterpret_cast<uintptr_t>(buffer))
				continue;
			offered.emplace_back(buffer, attr.len);
			std::fill_n(buffer + attr.len, margin, untouched);
		}
	}
	counts.requests++;
	counts.granted += !real_uverbs_ioctl(fd, &header_);

	for (const std::span<uint8_t> buffer : offered) {
		const bool overran =
			!same({ buffer.data() + buffer.size(), margin }, Bytes(margin, untouched));
		const bool leaked =
			std::ranges::any_of(kernel_pointer_tops, [&](const uint32_t &top) {
				return memmem(buffer.data(), buffer.size(), &top, sizeof(top));
			});

		counts.rule_broken |= overran || leaked;
	}
}

// Its objects are left to the end of the process, because their handles may name others by then.
void use_every_verb(const Host &host, Dice &dice)
{
	constexpr int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	const ibv_qp_type type = dice.pick({ IBV_QPT_RC, IBV_QPT_MRC });
	const Path path = { .mrc = { 0x7f, 0, 4, 4, 2, 2, 12, 3, 3 } };
	ibv_context *context = host.context.get();
	ibv_device_attr_ex device;
	ibv_port_attr port;
	ibv_gid_entry gid;

	auto &memory = *new Buffer(host, 4 * page);
	auto &a = *new Endpoint(host, type), &b = *new Endpoint(host, type);
	const auto exchange = [&] {
		mrc_modify_qp_cmd attributes;

		b.try_receive();
		a.try_post(
			{ { .from = { memory.sge(0, page) }, .to = memory.at(page), .imm = 1 } });
		ibv_req_notify_cq(b.qp->recv_cq, dice.one_in(2));
		mrcv_query_mrc_attr(a.qp.get(), &attributes);
		a.query();
	};

	// The rest in any order, so that no verb is always behind one that ends the program.
	std::function<void()> uses[] = {
		[&] {
			connect(a, b, path);
			exchange();
			a.move_to(IBV_QPS_ERR);
			a.move_to(IBV_QPS_RESET);
		},
		[&] {
			connect_to_peer(*new Endpoint(host, type), ipv6_link, path);
			ibv_query_device_ex(context, nullptr, &device);
			ibv_query_port(context, 1, &port);
			ibv_query_gid_ex(context, 1, host.gid_index, &gid, 0);
		},
		[&] {
			ibv_srq_init_attr init = { nullptr, { 8, 2, 0 } };
			const auto srq = own(ibv_create_srq(host.pd.get(), &init), ibv_destroy_srq);
			const auto ah = handle_for(host, ipv6_link.own);
			Endpoint user(host, dice.pick({ IBV_QPT_RC, IBV_QPT_UD }),
				      { .srq = srq.get() });

			user.advance(IBV_QPS_RTS, user);
			user.receive(0, { memory.whole() });
			init.attr.srq_limit = 1;
			ibv_modify_srq(srq.get(), &init.attr, IBV_SRQ_LIMIT);
			user.post(Send{ .to = { ah.get(), user.qp->qp_num, path.qkey } });
			ibv_query_srq(srq.get(), &init.attr);
			ibv_resize_cq(user.qp->recv_cq, 1 + dice.below(300));
		},
		[&] {
			ibv_pd *pd = own(ibv_alloc_pd(context), ibv_dealloc_pd).release();
			uint8_t *start = memory.bytes().data();
			const auto mr = own(ibv_reg_mr(pd, start, page, 0), ibv_dereg_mr);

			ibv_rereg_mr(mr.get(), IBV_REREG_MR_FLAGS_SUPPORTED, host.pd.get(),
				     start + 1, page, access);
			ibv_dealloc_pd(pd);
		},
		[&] {
			ibv_comp_channel *channel = ibv_create_comp_channel(context);
			const auto cq =
				own(ibv_create_cq(context, 9, nullptr, channel, 0), ibv_destroy_cq);
			const Endpoint passing(host, type,
					       { .send_cq = cq.get(), .recv_cq = cq.get() });
		},
	};
	for (size_t left = std::size(uses); left; left--) {
		std::swap(uses[dice.below(left)], uses[left - 1]);
		uses[left - 1]();
	}
}

void run_program(const Rig &rig, Dice dice, Counts &counts)
{
	const Host &host = *new Host(rig.open());
	const size_t calm = dice.pick({ 1, 2, 4 });

	become_nobody(16 << 20);
	on_uverbs_ioctl = [&](int fd, ib_uverbs_ioctl_hdr *request) {
		for (int copies = dice.one_in(calm) ? 12 : 0; copies; copies--) {
			Mutant mutant(*request, dice);

			do
				mutant.spoil();
			while (dice.one_in(3));
			mutant.submit(fd, counts);
		}
		return real_uverbs_ioctl(fd, request);
	};
	for (int i = 0; i < 4; i++) {
		try {
			use_every_verb(host, dice);
		} catch (const std::runtime_error &) {
			// A copy has taken an object away, or changed its state.
		}
	}
	ibv_open_device(host.context->device);
}

} // namespace

void mutate_uverbs(Rig &rig, Dice &dice, Tally &tally)
{
	static auto &counts =
		*static_cast<Counts *>(mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	Bystander bystander(rig.open());

	for (size_t i = 0; i < programs_per_round; i++) {
		const Dice own(dice.any());

		require(!Child([&] { run_program(rig, own, counts); }).join(),
			"the program comes to its end");
		require(!counts.rule_broken,
			"an answer fits its buffer and holds no kernel pointer");
		bystander.check();
		rig.drain();
	}
	tally["requests"] = counts.requests;
	tally["of them granted"] = counts.granted;
}
