// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory windows, and the invalidation of their keys. b binds them, and a uses them.
#include "fixture.h"

namespace {

constexpr int bindable = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;
constexpr unsigned int writable = IBV_ACCESS_REMOTE_WRITE;

Owned<ibv_mw> make_window(const Host &host, ibv_mw_type type)
{
	return own(ibv_alloc_mw(host.pd.get(), type), ibv_dealloc_mw);
}

Bind next_bind(const Owned<ibv_mw> &window, const ibv_mw_bind_info &to, uint64_t id = 0)
{
	window->rkey = ibv_inc_rkey(window->rkey);
	return { .id = id, .window = window.get(), .rkey = window->rkey, .to = to };
}

class Windows : public RcPair {
protected:
	// Of either type.
	ibv_wc_status bind(const Owned<ibv_mw> &window, const ibv_mw_bind_info &to)
	{
		ibv_mw_bind request = { 0, IBV_SEND_SIGNALED, to };

		if (window->type == IBV_MW_TYPE_2)
			return b.run(next_bind(window, to));
		must(ibv_bind_mw(b.qp.get(), window.get(), &request));
		return b.wait_send().status;
	}

	Write write_by(const Owned<ibv_mw> &window, size_t offset, size_t length = 8)
	{
		return { .from = { near.sge(0, length) },
			 .to = { behind.at(offset).addr, window->rkey } };
	}

	// And connects the QPs anew.
	void expect_denial(const Work &request, Caller caller = Caller::current())
	{
		const testing::ScopedTrace trace(caller.file, caller.line, "");

		EXPECT_EQ(a.run(request), IBV_WC_REM_ACCESS_ERR);
		expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
		reconnect(full_rc);
	}

	void expect_bad_bind(const Owned<ibv_mw> &window, const ibv_mw_bind_info &to,
			     Caller caller = Caller::current())
	{
		const testing::ScopedTrace trace(caller.file, caller.line, "");

		EXPECT_EQ(bind(window, to), IBV_WC_MW_BIND_ERR);
		EXPECT_EQ(b.state(), IBV_QPS_ERR);
		reconnect(full_rc);
	}

	Buffer behind{ h1, 5 * page, { .access = bindable, .misalignment = 104 } };
};

class EitherType : public Windows, public testing::WithParamInterface<ibv_mw_type> {
protected:
	Owned<ibv_mw> window = make_window(h1, GetParam());
};
INSTANTIATE_TEST_SUITE_P(, EitherType, testing::Values(IBV_MW_TYPE_1, IBV_MW_TYPE_2));

class Type2 : public Windows {
protected:
	Owned<ibv_mw> window = make_window(h1, IBV_MW_TYPE_2);
};

TEST_P(EitherType, AWindowGivesItsRightsToItsRangeAlone)
{
	const size_t start = page + 1000, length = 2 * page;

	near.fill();
	expect_denial(write_by(window, start));
	ASSERT_EQ(bind(window, behind.part(start, length, writable)), IBV_WC_SUCCESS);
	EXPECT_EQ(a.run(write_by(window, start, length)), IBV_WC_SUCCESS);

	expect_denial(write_by(window, start - 1));
	expect_denial(write_by(window, start + 1, length));
	expect_denial(Read{ .from = write_by(window, start).to, .to = { near.sge(mtu, 8) } });
	expect_denial(Write{ .from = { near.sge(0, 8) }, .to = behind.at(start) });
	EXPECT_TRUE(behind.holds_only(near.bytes(0, length), start));
	EXPECT_EQ(b.run(Send{ .from = { { behind.at(start).addr, 8, window->rkey } } }),
		  IBV_WC_LOC_PROT_ERR);
}

TEST_P(EitherType, ReadsAndAtomicsGoThroughIt)
{
	const unsigned int rights = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

	ASSERT_EQ(bind(window, behind.fill().part(page, 3 * page, rights)), IBV_WC_SUCCESS);
	const Remote start = write_by(window, page).to;
	const uint64_t before = behind.word(page);
	const Buffer copy(h0, 3 * page);

	EXPECT_EQ(a.run(Read{ .from = start, .to = { copy.whole() } }), IBV_WC_SUCCESS);
	EXPECT_TRUE(copy.holds_only(behind.bytes(page, 3 * page)));
	EXPECT_EQ(a.run(Atomic{ .word = start, .result = { near.sge(0, 8) } }), IBV_WC_SUCCESS);
	EXPECT_EQ(behind.word(page), before + 1);
}

TEST_P(EitherType, ABindThatItsRegionDoesNotAllowFails)
{
	const Buffer read_only(h1, page, { .access = IBV_ACCESS_MW_BIND });
	const auto other_pd = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	const Buffer foreign(h1, page, { .access = bindable, .pd = other_pd.get() });
	const auto foreign_window = own(ibv_alloc_mw(other_pd.get(), GetParam()), ibv_dealloc_mw);

	expect_bad_bind(window, far.part(0, 8, writable));
	expect_bad_bind(window, read_only.part(0, 8, writable));
	expect_bad_bind(window, behind.part(1, 5 * page, writable));
	expect_bad_bind(window, behind.part(-1, 8, writable));
	expect_bad_bind(window, behind.part(8, -8, writable));
	expect_bad_bind(foreign_window, foreign.part(0, 8, writable));
	// libibverbs itself refuses this for type 1.
	if (GetParam() == IBV_MW_TYPE_2)
		expect_bad_bind(window, foreign.part(0, 8, writable));
	EXPECT_EQ(bind(window, read_only.part(0, 8, IBV_ACCESS_REMOTE_READ)), IBV_WC_SUCCESS);
	window.reset();
}

TEST_P(EitherType, ARegionStaysAsItIsWhileAWindowIsBoundToIt)
{
	const ibv_mw_bind_info all = behind.part(0, page, writable);

	ASSERT_EQ(bind(window, all), IBV_WC_SUCCESS);
	const Write write = write_by(window, 0);

	EXPECT_EQ(ibv_dereg_mr(all.mr), EBUSY);
	EXPECT_EQ(ibv_rereg_mr(all.mr, IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, far.bytes().data(),
			       page, 0),
		  IBV_REREG_MR_ERR_CMD);
	near.fill();
	EXPECT_EQ(a.run(write), IBV_WC_SUCCESS);
	EXPECT_TRUE(behind.holds_only(near.bytes(0, 8)));
	window.reset();
	expect_denial(write);
	behind.deregister();
}

TEST_F(Windows, Type1IsMovedAndClosedByBindingAndCannotBeInvalidated)
{
	const auto window = make_window(h1, IBV_MW_TYPE_1);

	ASSERT_EQ(bind(window, behind.part(0, page, writable)), IBV_WC_SUCCESS);
	const Write by_old_key = write_by(window, 0);

	ASSERT_EQ(bind(window, behind.part(0, 2 * page, writable)), IBV_WC_SUCCESS);
	expect_denial(by_old_key);
	EXPECT_EQ(post_chain(b.qp.get(), { Bind{ .window = window.get() } }), EINVAL);
	EXPECT_EQ(b.run(Invalidate{ .rkey = window->rkey }), IBV_WC_MW_BIND_ERR);
	reconnect(full_rc);
	expect_bad_bind(window, behind.part(0, page, writable | IBV_ACCESS_ZERO_BASED));

	// Any QP of the PD may use it.
	Endpoint c(h0, IBV_QPT_MRC), d(h1, IBV_QPT_MRC);

	connect(c, d);
	ASSERT_EQ(bind(window, behind.part(0, page, writable)), IBV_WC_SUCCESS);
	EXPECT_EQ(c.run(write_by(window, 0)), IBV_WC_SUCCESS);
	ASSERT_EQ(bind(window, {}), IBV_WC_SUCCESS);
	expect_denial(write_by(window, 0));
	behind.deregister();
}

TEST_F(Type2, ItBelongsToTheQpThatBoundIt)
{
	Endpoint c(h0, IBV_QPT_RC), d(h1, IBV_QPT_RC);

	connect(c, d, full_rc);
	ASSERT_EQ(d.run(next_bind(window, behind.part(0, page, writable))), IBV_WC_SUCCESS);
	expect_denial(write_by(window, 0));
	b.receive(0, {});
	expect_denial(Send{ .invalidate = window->rkey });
	EXPECT_EQ(c.run(write_by(window, 0)), IBV_WC_SUCCESS);

	// Its owner can still end it when that QP has gone.
	d.qp.reset();
	EXPECT_EQ(b.run(Invalidate{ .rkey = window->rkey }), IBV_WC_SUCCESS);
	behind.deregister();
}

TEST_F(Type2, ItMustBeInvalidBeforeItIsBoundAndCanBeZeroBased)
{
	expect_bad_bind(window, behind.part(0, 0, writable));
	ASSERT_EQ(bind(window, behind.part(page, 8, writable | IBV_ACCESS_ZERO_BASED)),
		  IBV_WC_SUCCESS);
	const uint32_t key = window->rkey;

	expect_bad_bind(window, behind.part(0, 8, writable));
	EXPECT_EQ(a.run(Write{ .from = { near.fill().sge(0, 8) }, .to = { 0, key } }),
		  IBV_WC_SUCCESS);
	EXPECT_TRUE(behind.holds_only(near.bytes(0, 8), page));
	EXPECT_EQ(b.run(Invalidate{ .rkey = far.at().rkey }), IBV_WC_MW_BIND_ERR);
}

TEST_F(Type2, LocalOperationsCompleteInTheirTurnAndAreFlushedBehindAnError)
{
	const Write good = { .id = 1, .from = { far.sge(0, 8) }, .to = near.at() };
	const Bind open = next_bind(window, behind.part(0, 8, writable), 2);
	const Invalidate close = { .id = 4, .rkey = open.rkey };

	{
		const Silence silence;

		b.post_all({ good, open, Write{ .id = 3, .from = { far.sge(0, 8) }, .to = {} },
			     close });
		EXPECT_FALSE(poll_one(b.qp->send_cq));
	}
	expect_completion(b.wait_send(), 1);
	const ibv_wc bound = b.wait_send();

	expect_completion(bound, 2);
	EXPECT_EQ(bound.opcode, IBV_WC_BIND_MW);
	expect_completion(b.wait_send(), 3, IBV_WC_REM_ACCESS_ERR);
	expect_completion(b.wait_send(), 4, IBV_WC_WR_FLUSH_ERR);
	expect_qp_event(a, IBV_EVENT_QP_ACCESS_ERR);
}

// The region is busy for exactly as long as the window is bound.
TEST_F(Type2, AFenceHoldsUpALocalOperationThatHasItOrFollowsIt)
{
	const ibv_mw_bind_info part = behind.part(0, 8, writable);
	const auto is_bound = [&] {
		return ibv_rereg_mr(part.mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
				    bindable) != 0;
	};
	const unsigned int fence = IBV_SEND_FENCE;

	for (const auto &[on_write, on_close] : { std::pair{ fence, 0U }, { 0U, fence } }) {
		ASSERT_EQ(bind(window, part), IBV_WC_SUCCESS);
		{
			const Silence silence;
			const Growth sent(h1, "tx_data_packets");

			b.post_all({ Write{ .flags = 0 }, Write{ .flags = on_write },
				     Invalidate{ 7, window->rkey, on_close | IBV_SEND_SIGNALED } });
			sent.wait();
			EXPECT_TRUE(is_bound());
		}
		const ibv_wc wc = b.wait_send();

		expect_completion(wc, 7);
		EXPECT_EQ(wc.opcode, IBV_WC_LOCAL_INV);
		EXPECT_FALSE(is_bound());
	}
}

TEST_F(Type2, AContextThatClosesLetsGoOfABoundWindowAndItsRegion)
{
	Host doomed = Host::open(1);
	Endpoint loop(doomed, IBV_QPT_RC);
	ibv_mr *region = ibv_reg_mr(doomed.pd.get(), far.bytes().data(), page, bindable);
	ibv_mw *left = ibv_alloc_mw(doomed.pd.get(), IBV_MW_TYPE_2);

	loop.advance(IBV_QPS_RTS, loop, full_rc);
	EXPECT_EQ(loop.run(Bind{ .window = left, .to = { region, far.at().addr, 8, writable } }),
		  IBV_WC_SUCCESS);
	EXPECT_EQ(ibv_dealloc_pd(doomed.pd.release()), EBUSY);
}

} // namespace

// As storage does it: the key goes out behind its bind, and the reply's SEND ends it.
TEST_P(Operations, EachExchangeHasAKeyOfItsOwn)
{
	constexpr size_t length = 9 * mtu + 1;
	Buffer behind(h1, length, { .access = bindable });
	const auto window = make_window(h1, IBV_MW_TYPE_2);
	Endpoint server(h0, IBV_QPT_RC, { .extended = true }),
		client(h1, IBV_QPT_RC, { .extended = true });

	connect(server, client, full_rc);
	repeat(10, [&] {
		Bind open = next_bind(window, behind.part(0, length, all_rights));
		const Remote lent = { behind.at().addr, open.rkey };

		open.flags = 0;
		behind.clear();
		server.receive(0, {});
		client.receive(5, { far.sge(0, 2 * mtu) });
		client.post_all({ open, Send{ .id = 1 } });
		expect_completion(server.wait_receive(), 0);
		server.post_all(
			{ Write{ .from = { near.fill().sge(0, length) }, .to = lent, .flags = 0 },
			  Read{ .from = lent, .to = { near.sge(length, length) }, .flags = 0 },
			  Send{ .id = 2,
				.from = { near.sge(0, mtu + 1) },
				.invalidate = lent.rkey } });

		const ibv_wc reply = client.wait_receive();

		expect_completion(reply, 5);
		EXPECT_EQ(reply.wc_flags, IBV_WC_WITH_INV);
		EXPECT_EQ(reply.invalidated_rkey, lent.rkey);
		EXPECT_TRUE(behind.holds_only(near.bytes(0, length)));
		expect_completion(client.wait_send(), 1);
		expect_completion(server.wait_send(), 2);
		EXPECT_TRUE(same(near.bytes(length, length), behind.bytes()));
	});
}
