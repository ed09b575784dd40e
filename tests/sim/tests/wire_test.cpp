// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The extension's packets as bytes, and the rules for datagrams.
#include "bench.h"

namespace sim {
namespace {

std::string hex_of(const mrc_packet &packet)
{
	const Frame frame(packet);
	std::string text;

	for (unsigned i = 0; i < mrc_wire_header_length(&packet); i++) {
		text += i && i % 4 == 0 ? " " : "";
		text += "0123456789abcdef"[frame.headers[i] >> 4];
		text += "0123456789abcdef"[frame.headers[i] & 15];
	}
	return text;
}

// Every member has a value, whether or not the opcode has a place for it.
mrc_packet filled(u8 opcode, u16 payload)
{
	const bool datagram = mrc_opcode_has(opcode, MRC_PKT_DATAGRAM);
	mrc_packet packet{};

	mrc_packet_start(&packet, opcode, datagram ? MRC_DATAGRAM_QPN : 0x123456,
			 datagram ? 0 : 0xabcdef);
	if (datagram)
		packet.datagram = { 0x0102030405060708, 0x80010000, 0x111111,
				    0x222222,		0xcafef00d, payload };
	else
		packet.data = { { 0x0102030405060708 },
				0x11223344,
				0x2005,
				0x2000,
				0xcafef00d,
				payload,
				7,
				9 };
	packet.response = !datagram && mrc_is_response(mrc_opcode_op(opcode));
	mrc_wire_set_length(&packet);
	return packet;
}

const struct {
	u8 opcode;
	u16 payload;
	const char *bytes;
} vectors[] = {
	{ MRC_OP_SEND_FIRST, 256, "c000ffff 00123456 00abcdef 00090007 00002000 00002005" },
	{ MRC_OP_SEND_MIDDLE, 256, "c100ffff 00123456 00abcdef 00090007 00002000 00002005" },
	{ MRC_OP_SEND_LAST, 5, "c230ffff 00123456 00abcdef 00090007 00002000 00002005" },
	{ MRC_OP_SEND_LAST_IMM, 6,
	  "c320ffff 00123456 00abcdef 00090007 00002000 00002005 cafef00d" },
	{ MRC_OP_SEND_ONLY, 7, "c410ffff 00123456 00abcdef 00090007 00002000 00002005" },
	{ MRC_OP_SEND_ONLY_IMM, 0,
	  "c500ffff 00123456 00abcdef 00090007 00002000 00002005 cafef00d" },
	{ MRC_OP_SEND_LAST_INV, 6,
	  "d620ffff 00123456 00abcdef 00090007 00002000 00002005 cafef00d" },
	{ MRC_OP_SEND_ONLY_INV, 0,
	  "d700ffff 00123456 00abcdef 00090007 00002000 00002005 cafef00d" },
	{ MRC_OP_READ_REQUEST, 0,
	  "cc00ffff 00123456 00abcdef 00090007 01020304 05060708 11223344 00002005" },
	{ MRC_OP_CMP_SWAP, 16,
	  "d300ffff 00123456 00abcdef 00090007 01020304 05060708 11223344 00002005" },
	{ MRC_OP_FETCH_ADD, 16,
	  "d400ffff 00123456 00abcdef 00090007 01020304 05060708 11223344 00002005" },
	{ MRC_OP_READ_RESPONSE_FIRST, 256,
	  "cd00ffff 00123456 01abcdef 00090007 00002000 00002005" },
	{ MRC_OP_READ_RESPONSE_MIDDLE, 256,
	  "ce00ffff 00123456 01abcdef 00090007 00002000 00002005" },
	{ MRC_OP_READ_RESPONSE_LAST, 5, "cf30ffff 00123456 01abcdef 00090007 00002000 00002005" },
	{ MRC_OP_READ_RESPONSE_ONLY, 8, "d000ffff 00123456 01abcdef 00090007 00002000 00002005" },
	{ MRC_OP_ATOMIC_RESPONSE, 0, "d200ffff 00123456 01abcdef 00090007 01020304 05060708" },
	{ MRC_OP_ERROR_RESPONSE, 0, "d500ffff 00123456 01abcdef 00090007" },
	{ MRC_OP_DATAGRAM, 5,
	  "da30ffff 00000001 00000000 80010000 00111111 00222222 01020304 05060708" },
	{ MRC_OP_DATAGRAM_IMM, 0,
	  "db00ffff 00000001 00000000 80010000 00111111 00222222 01020304 05060708 cafef00d" },
	{ MRC_OP_DATAGRAM_ACK, 0, "df00ffff 00000001 00000000 01020304 05060708" },
};

TEST(Wire, TheExtensionsPacketsHaveTheseBytesAndDecodeToTheSame)
{
	for (const auto &[opcode, payload, bytes] : vectors) {
		const mrc_packet packet = filled(opcode, payload), again = Frame(packet).decode();

		EXPECT_EQ(hex_of(packet), bytes);
		EXPECT_EQ(hex_of(again), bytes);
		EXPECT_EQ(mrc_wire_length(&again), mrc_wire_length(&packet));
	}
}

TEST(Wire, ATimestampGoesBetweenTheMethAndTheRest)
{
	mrc_packet packet = filled(MRC_OP_SEND_ONLY_IMM, 0);
	const char *bytes =
		"c500ffff 00123456 10abcdef 00090007 beef0001 00002000 00002005 cafef00d";

	packet.timestamp = { 0xbeef, true, false };
	mrc_wire_set_length(&packet);
	EXPECT_EQ(hex_of(packet), bytes);
	EXPECT_EQ(hex_of(Frame(packet).decode()), bytes);
}

TEST(Wire, DataCanBeTrimmedAndKeepsItsChannelButADatagramIsDropped)
{
	for (const auto &[opcode, payload, bytes] : vectors) {
		const mrc_packet whole = filled(opcode, payload);
		const bool datagram = mrc_packet_is_datagram(&whole);
		mrc_packet packet = whole;

		EXPECT_EQ(mrc_wire_decode(&packet, Frame(whole).headers.data(), MRC_BTH_LEN),
			  datagram ? MRC_WIRE_TRUNCATED : MRC_WIRE_OK);
		EXPECT_EQ(mrc_packet_is_trimmed(&packet), !datagram);
		EXPECT_EQ(packet.response, whole.response);
	}
}

// To an MRC QP these opcodes are reserved, and it owes a NAK for one of any length.
TEST(Wire, AnExtensionsPacketThatIsTooShortStillReachesTheResponder)
{
	for (const auto &[opcode, payload, bytes] : vectors) {
		mrc_packet packet = filled(opcode, payload);
		Bench bench;

		packet.dest_qpn = 0x222;
		packet.psn = first_psn;
		packet.path = { 0, MRC_UDP_LEN + MRC_BTH_LEN + MRC_ICRC_LEN, 1, MRC_CLASS_NO_TRIM,
				false };
		Frame frame(packet);

		frame.length = MRC_BTH_LEN + MRC_ICRC_LEN;
		const mrc_packet nak = only(bench.deliver({ frame.decode() }), MRC_OP_ACK);

		EXPECT_EQ(nak.ack.syndrome, MRC_SYNDROME_INVALID_REQUEST);
		EXPECT_FALSE(nak.response);
	}
}

TEST(Datagrams, AreTakenOnceInAnyOrderAndAcrossTheWrap)
{
	for (const u64 first : { 1ULL << 40, -3ULL << 40, -2ULL }) {
		mrc_datagram_history history{};

		EXPECT_TRUE(mrc_datagram_is_new(&history, first));
		for (const bool fresh : { true, false })
			for (const int distance : { 5, -7, 2, 1, 300, 4 })
				EXPECT_EQ(mrc_datagram_is_new(&history, first + distance), fresh);
	}
}

TEST(Datagrams, AreRememberedForAWindowAndRefusedBehindIt)
{
	const u64 first = 1ULL << 40, window = MRC_DATAGRAM_WINDOW;
	mrc_datagram_history history{};

	for (const u64 id : { first, first + 1, first + window - 1 })
		EXPECT_TRUE(mrc_datagram_is_new(&history, id));
	EXPECT_FALSE(mrc_datagram_is_new(&history, first));
	EXPECT_FALSE(mrc_datagram_is_new(&history, first - 2));

	// These two take the bits of the first two.
	EXPECT_TRUE(mrc_datagram_is_new(&history, first + window + 2));
	EXPECT_TRUE(mrc_datagram_is_new(&history, first + window));
	EXPECT_TRUE(mrc_datagram_is_new(&history, first + window + 1));
	EXPECT_FALSE(mrc_datagram_is_new(&history, first + 2));
	EXPECT_TRUE(mrc_datagram_is_new(&history, first + 3));
}

TEST(Datagrams, FarAheadOrOfANewDeviceStartAfresh)
{
	const u64 first = 1ULL << 40;

	for (const u64 next : { first + 10 * MRC_DATAGRAM_WINDOW, first / 2 }) {
		mrc_datagram_history history{};

		for (const u64 id : { first - 1, first, next, next - 1 })
			EXPECT_TRUE(mrc_datagram_is_new(&history, id));
		EXPECT_FALSE(mrc_datagram_is_new(&history, next));
	}
}

TEST(Datagrams, WaitAMillisecondAtLeastAndTwiceAsLongAfterEverySecondTry)
{
	mrc_rtt near{}, far{};

	mrc_rtt_sample(&near, 10 * us);
	mrc_rtt_sample(&far, 20 * ms);
	EXPECT_EQ(mrc_datagram_timeout(&near, 1), ms);
	EXPECT_EQ(mrc_datagram_timeout(&near, 2), ms);
	EXPECT_EQ(mrc_datagram_timeout(&near, 3), 2 * ms);
	EXPECT_EQ(mrc_datagram_timeout(&near, 255), 1024 * ms);
	EXPECT_GT(mrc_datagram_timeout(&far, 1), 20 * ms);
}

} // namespace
} // namespace sim
