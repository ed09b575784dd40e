// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Other tests take mrcperf's word that data is exact. These show that it notices when it is not.
#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include "fixture.h"
#include "mrcperf/control.h"
#include "mrcperf/pattern.h"

using namespace mrcperf;

namespace {

// Both ends' TCP runs on the loopback of h1, which the test enters.
class Mrcperf : public TwoHosts {
protected:
	static constexpr uint32_t size = 3 * mtu + 5;
	static constexpr uint64_t seed = 12345;

	Mrcperf() : home_(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC))
	{
		enter(open("/run/netns/h1", O_RDONLY | O_CLOEXEC));
	}

	~Mrcperf() override
	{
		control.reset();
		if (output_)
			pclose(output_);
		EXPECT_NO_THROW(enter(home_));
	}

	void start(const std::string &command)
	{
		output_ = popen(("exec 2>&1; " + command).c_str(), "re");
		must(output_ ? 0 : errno);
	}

	void expect_exit(int status, const std::string &words)
	{
		std::string text;

		for (int c; (c = fgetc(output_)) != EOF;)
			text += static_cast<char>(c);
		EXPECT_EQ(pclose(std::exchange(output_, nullptr)), W_EXITCODE(status, 0)) << text;
		EXPECT_PRED_FORMAT2(testing::IsSubstring, words, text);
	}

	void meet(bool as_server)
	{
		Options options;

		options.command = as_server ? Command::server : Command::client;
		options.host = options.bind = "127.0.0.1";
		control.emplace(options);
	}

	QpAddress address(const Endpoint &own) const
	{
		char text[INET6_ADDRSTRLEN];

		return { inet_ntop(AF_INET6, &h0.gid, text, sizeof(text)), own.qp->qp_num };
	}

	void connect_to(Endpoint &own, const QpAddress &peer)
	{
		own.advance(IBV_QPS_INIT, own, full_rc);
		Step step = own.step_to(IBV_QPS_RTR, own, full_rc);
		step.attr.dest_qp_num = peer.qpn;
		step.attr.ah_attr.grh.dgid = h1.gid;
		must(own.apply(step));
		own.advance(IBV_QPS_RTS, own, full_rc);
	}

	void order_from_server(Op op, Endpoint &own, uint32_t depth = 1)
	{
		const char *type = own.qp->qp_type == IBV_QPT_UD ? "ud" : "rc";

		start("mrcperf server -q");
		meet(false);
		control->expect<Greeting>();
		if (op != Op::write) {
			control->send(Operation{ name_of(op), true, 1 });
			control->expect<Operation>();
		}
		control->send(Request{ { .type = type, .psn = Path().psn, .mtu = mtu },
				       address(own),
				       depth,
				       page });
		offer = control->expect<Offer>();
		connect_to(own, offer.address);
	}

	void begin(const Begin &stream)
	{
		control->send(stream);
		EXPECT_EQ(control->expect<Credit>().messages, 0U);
	}

	// As a server of READs or atomics. Returns what the client expects the source to hold.
	Pattern expect_fetches(const std::string &client_options)
	{
		start("mrcperf client 127.0.0.1 -q -d mrc1 --mtu 1024 --psn " +
		      std::to_string(Path().psn) + " " + client_options);
		meet(true);
		control->send(Greeting{ protocol_version, {}, mtu });
		control->send(control->expect<Operation>());
		connect_to(qp, control->expect<Request>().address);
		control->send(Offer{ address(qp), source.at().addr, source.at().rkey });
		return { control->expect<Begin>().seed, 0 };
	}

	void play_client()
	{
		order_from_server(Op::write, qp);
		control->send(Begin{ size, 1, seed });
		Pattern(seed, 0).fill(source.bytes());
		send(0);
		EXPECT_EQ(control->expect<Credit>().messages, 1U);
		Pattern(seed, 1).fill(source.bytes());
	}

	// Its QP never leaves RESET.
	void play_server(const std::string &client_options)
	{
		start("mrcperf client 127.0.0.1 -q " + client_options);
		meet(true);
		control->send(Greeting{ protocol_version, {}, mtu });
		control->expect<Request>();
		control->send(Offer{ address(qp), 0, 0 });
		control->expect<Begin>();
	}

	void send(uint32_t number, size_t length = size)
	{
		qp.post({ .from = { source.sge(0, length) },
			  .to = { offer.buffer, offer.rkey },
			  .imm = htonl(number) });
	}

	Buffer source{ h0, size, { .access = all_rights } };
	Endpoint qp{ h0, IBV_QPT_RC };
	std::optional<Control> control;
	Offer offer = {};

private:
	static void enter(int fd)
	{
		must(setns(fd, CLONE_NEWNET) ? errno : 0);
		close(fd);
	}

	int home_;
	FILE *output_ = nullptr;
};

TEST(MrcperfPattern, EveryWrongByteIsFoundAndNoMessageIsLikeTheLast)
{
	for (size_t size = 0; size <= 80; size++) {
		std::vector<uint8_t> data(size);
		const Pattern pattern(1, size);

		pattern.fill(data);
		EXPECT_EQ(pattern.first_wrong_byte(data), std::nullopt);
		for (size_t at = 0; at < size; at++) {
			data[at] ^= 0x10;
			EXPECT_EQ(pattern.first_wrong_byte(data), at);
			data[at] ^= 0x10;
		}
		if (size >= 16) {
			EXPECT_NE(Pattern(1, size + 1).first_wrong_byte(data), std::nullopt);
			EXPECT_NE(pattern.first_wrong_byte(std::span(data).subspan(8)),
				  std::nullopt);
		}
	}
}

TEST_F(Mrcperf, AWrongByteIsNamedToBothEnds)
{
	play_client();
	source.bytes()[2000] ^= 1;
	send(1);
	expect_exit(1, "wrong data in message 1 of 3077 bytes: byte 2000 is");
	try {
		control->receive();
		ADD_FAILURE() << "the server did not say why it failed";
	} catch (const std::runtime_error &error) {
		EXPECT_PRED_FORMAT2(testing::IsSubstring, "the server failed: wrong data",
				    error.what());
	}
}

TEST_F(Mrcperf, ARepeatedImmediateFailsTheServer)
{
	play_client();
	send(0);
	expect_exit(1, "immediate 0 came in place of 1");
}

TEST_F(Mrcperf, AShortMessageFailsTheServer)
{
	play_client();
	send(1, size - 1);
	expect_exit(1, "message 1 has 3076 bytes, not 3077");
}

TEST_F(Mrcperf, AWrongByteInASendFailsTheServer)
{
	order_from_server(Op::send, qp);
	begin({ size, 1, seed });
	Pattern(seed, 0).fill(source.bytes());
	source.bytes()[size - 1] ^= 1;
	qp.post(Send{ .from = { source.whole() }, .imm = 0 });
	expect_exit(1, "wrong data in message 0 of 3077 bytes: byte 3076 is");
}

// The second READ is the first to reach the last byte.
TEST_F(Mrcperf, AWrongByteInAReadFailsTheClient)
{
	expect_fetches("--op read --size 3069 --depth 1").fill(source.bytes());
	source.bytes()[size - 1] ^= 1;
	control->send(Credit{ 0 });
	expect_exit(1, "wrong data in message 1 of 3069 bytes: byte 3068 is");
}

TEST_F(Mrcperf, AnAtomicThatRanTwiceFailsTheClient)
{
	for (const std::string op : { "cmp-swap", "fetch-add" }) {
		source.word() = expect_fetches("--depth 1 --op " + op).word_at(1);
		control->send(Credit{ 0 });
		expect_exit(1, "atomic 0 found ");
		qp.move_to(IBV_QPS_RESET);
	}
}

TEST_F(Mrcperf, AnAtomicThatNeverRanFailsTheServer)
{
	order_from_server(Op::fetch_add, qp);
	begin({ 8, 1, seed });
	control->send(End{ 1 });
	expect_exit(1, "1 atomics left ");
}

TEST_F(Mrcperf, DatagramsMayComeInAnyOrderButOnlyOnce)
{
	constexpr uint32_t length = 100;
	Endpoint ud(h0, IBV_QPT_UD);
	ibv_ah_attr there = h0.address_of(h1);
	const auto ah = own(ibv_create_ah(h0.pd.get(), &there), ibv_destroy_ah);
	const auto send_datagram = [&](uint32_t number) {
		Pattern(seed, number).fill(source.bytes());
		EXPECT_EQ(ud.run(Send{ .from = { source.sge(0, length) },
				       .to = { ah.get(), offer.address.qpn, ud_qkey },
				       .imm = htonl(number) }),
			  IBV_WC_SUCCESS);
	};

	order_from_server(Op::send, ud, 4);
	begin({ length, 4, seed });
	send_datagram(1);
	send_datagram(0);
	while (control->expect<Credit>().messages < 2)
		;
	send_datagram(3);
	send_datagram(3);
	expect_exit(1, "datagram 3 came twice");
}

TEST_F(Mrcperf, AClientThatHangsUpFailsTheServer)
{
	play_client();
	control.reset();
	expect_exit(1, "the client has gone");
}

TEST_F(Mrcperf, AnErrorCompletionFailsTheClient)
{
	play_server("--timeout 10 --retry 1 --count 1 --json");
	expect_exit(1, R"("error":"error completion: transport retry counter exceeded")");
}

TEST_F(Mrcperf, ASilentServerFailsTheClient)
{
	start("mrcperf client 127.0.0.1 --peer-timeout 2");
	meet(true);
	expect_exit(1, "the server has been silent for 2 s");
}

TEST_F(Mrcperf, TheJsonAddsUp)
{
	start(R"(mrcperf server -q >/dev/null &
		mrcperf client 127.0.0.1 -d mrc0 -q --json --qp MRC --dynamic-mpr --psn 7 \
			--size 0,3,5KiB --count 20 --depth 3 --interval 0.01 |
		jq -c '[.ok, .bytes, .connection.qp, .connection.psn, .connection.gid == env.MRC_ADDR_0,
			(.results[] | .size, .messages, ([.intervals[].bytes] | add))]' && wait $!)");
	expect_exit(0, R"([true,102460,"mrc",7,true,0,20,0,3,20,60,5120,20,102400])");
}

TEST_F(Mrcperf, MistakesAreExplained)
{
	start("mrcperf client h --size 64K,3G");
	expect_exit(2, "--size: '3G' is not a size from 0 to 2G");
	start("mrcperf server -d mrc1 -x 9");
	expect_exit(1, "mrc1 has no usable GID at index 9; it has " + variable("MRC_GID_1") + " (" +
			       variable("MRC_ADDR_1"));
}

} // namespace
