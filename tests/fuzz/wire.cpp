// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any bytes as packets: the decoder, and the endpoints and datagram history that take its results.
#include <cstring>
#include <set>

#include "input.h"

namespace fuzz {
namespace {

using Bytes = std::vector<u8>;

// The buffer is as long as the packet says, so that the sanitizer sees a longer encoding.
Bytes encode(const mrc_packet &packet)
{
	Bytes bytes(mrc_wire_header_length(&packet), 0xaa);

	require(bytes.size() <= MRC_MAX_HEADERS, "headers are bounded");
	require(mrc_wire_encode(&packet, bytes.data()) == bytes.size(), "the lengths agree");
	return bytes;
}

mrc_wire_result decode(const mrc_path &path, const Bytes &bytes, u32 length, u8 dirt,
		       mrc_packet &packet)
{
	std::memset(&packet, dirt, sizeof(packet));
	packet.path = path;
	return mrc_wire_decode(&packet, bytes.data(), length);
}

u32 number_at(const Bytes &bytes, size_t offset, size_t size)
{
	u32 value = 0;

	while (size--)
		value = value << 8 | bytes.at(offset++);
	return value;
}

// An extension's packet that is let through only for a responder to refuse.
bool is_impossible(const mrc_packet &packet, u32 length)
{
	if (mrc_opcode_has(packet.opcode, MRC_PKT_DATAGRAM))
		return packet.dest_qpn != MRC_DATAGRAM_QPN;
	return mrc_opcode_has(packet.opcode, MRC_PKT_DATA) &&
	       mrc_opcode_op(packet.opcode) != MRC_WRITE && mrc_wire_length(&packet) != length;
}

void check_fields(const mrc_packet &packet, const Bytes &bytes, u32 length)
{
	require(packet.opcode == bytes[0] && packet.pkey == number_at(bytes, 2, 2) &&
			packet.dest_qpn == number_at(bytes, 5, 3) &&
			packet.psn == number_at(bytes, 9, 3) && packet.response == (bytes[8] & 1),
		"the BTH is read from its place");
	if (mrc_packet_is_trimmed(&packet)) {
		require(mrc_opcode_has(packet.opcode, MRC_PKT_DATA) ||
				packet.opcode == MRC_OP_PROBE,
			"only data and probes are trimmed");
		require(!packet.data.payload_length, "a trimmed packet has nothing to place");
		return;
	}
	if (is_impossible(packet, length))
		require(packet.data.message_length > MRC_MAX_MESSAGE && !packet.data.payload_length,
			"no responder can take an impossible packet");
	else if (mrc_opcode_has(packet.opcode, MRC_PKT_DATA | MRC_PKT_DATAGRAM))
		require(mrc_wire_length(&packet) == length, "every byte is accounted for");
	else if (packet.opcode != MRC_OP_SACK || !packet.sack.foreign_cc)
		require(mrc_wire_length(&packet) <= length, "a control packet has its headers");
	if (packet.opcode != MRC_OP_NACK)
		require(packet.path.udp_length == MRC_UDP_LEN + length, "the UDP length is right");
}

void check_round_trip(mrc_packet packet)
{
	const Bytes bytes = encode(packet);
	mrc_packet again;

	mrc_wire_set_length(&packet);
	require(decode(packet.path, bytes, mrc_wire_length(&packet), 0, again) == MRC_WIRE_OK &&
			encode(again) == bytes,
		"what is encoded decodes to the same");
}

class Device {
public:
	explicit Device(Input &input) : input_(input)
	{
		mrc_port_status_init(&status_, input.byte(), now_, up_, up_);
	}

	void step()
	{
		now_ += input_.magnitude(31);
		if (input_.between(0, 7) == 7) {
			up_ = input_.any<u32>();
			mrc_port_status_set(&status_, now_, input_.any<u32>(), up_);
		}
		receive();
		send_updates();
	}

private:
	void receive()
	{
		const u32 length = input_.flag() ? input_.between(0, 0xffff - MRC_UDP_LEN) :
						   input_.between(0, 63);
		const u16 udp_length = input_.flag() ? input_.any<u16>() : MRC_UDP_LEN + length;
		const mrc_path path{ 0xc001, udp_length, 1,
				     input_.one_of<u8>({ MRC_CLASS_NO_TRIM, MRC_CLASS_TRIMMED,
							 MRC_CLASS_TRIMMED_LASTHOP }),
				     false };
		Bytes bytes(std::min<u32>(length, MRC_MAX_HEADERS));
		mrc_packet packet, dirty;

		input_.fill(bytes.data(), bytes.size());
		// Chance alone would seldom find a datagram, and never one near the last.
		if (bytes.size() >= MRC_BTH_LEN + MRC_DETH_LEN && input_.between(0, 3) == 3)
			make_datagram(bytes);

		const mrc_wire_result result = decode(path, bytes, length, 0, packet);

		require(decode(path, bytes, length, 0xff, dirty) == result,
			"the verdict is the same");
		if (result != MRC_WIRE_OK)
			return;
		require(encode(packet) == encode(dirty), "nothing is left of an earlier packet");
		check_fields(dirty, bytes, length);
		if (!mrc_packet_is_trimmed(&packet) && !is_impossible(packet, length))
			check_round_trip(packet);
		if (mrc_packet_is_datagram(&packet))
			take_datagram(packet.datagram.id);
		if (packet.opcode == MRC_OP_ENDPOINT_REQUEST)
			answer(packet);
		if (packet.opcode == MRC_OP_ENDPOINT_REQUEST ||
		    packet.opcode == MRC_OP_ENDPOINT_RESPONSE)
			take_status(packet);
	}

	void make_datagram(Bytes &bytes)
	{
		mrc_packet packet{};

		last_id_ += input_.magnitude(13) - input_.magnitude(13);
		mrc_packet_start(&packet, MRC_OP_DATAGRAM, MRC_DATAGRAM_QPN, 0);
		packet.datagram.id = last_id_;
		mrc_wire_encode(&packet, bytes.data());
		bytes[0] = input_.one_of({ MRC_OP_DATAGRAM, MRC_OP_DATAGRAM_IMM });
	}

	void take_datagram(u64 id)
	{
		const u64 age = newest_id_ - id;

		// An id that is neither a little behind nor a little ahead starts a new series.
		if (age > UINT32_MAX && id - newest_id_ > MRC_DATAGRAM_WINDOW)
			ids_.clear();
		if (age > UINT32_MAX)
			newest_id_ = id;
		require(mrc_datagram_is_new(&history_, id) ==
				(newest_id_ - id < MRC_DATAGRAM_WINDOW && ids_.insert(id).second),
			"a datagram in the window is taken exactly once");
	}

	void answer(const mrc_packet &request)
	{
		mrc_packet response;
		const bool answered =
			mrc_endpoint_answer(&request, input_.magnitude(40), &response);

		require(answered == (request.endpoint.op <= MRC_ENDPOINT_EV_PROBE),
			"only known operations are answered");
		if (!answered)
			return;
		require(response.opcode == MRC_OP_ENDPOINT_RESPONSE &&
				response.psn == (request.psn & 0xffff) &&
				response.path.entropy == request.path.entropy,
			"a response names its request");
		check_round_trip(response);
	}

	void take_status(const mrc_packet &packet)
	{
		const u32 before = mrc_port_status_peer(&status_);
		const bool changed = mrc_port_status_receive(&status_, now_, &packet);
		const u32 after = mrc_port_status_peer(&status_);

		require(changed == (after != before), "each change of the peer's planes is told");
		require(!(after & ~first_planes(MRC_MAX_PLANES)), "the peer has only real planes");
	}

	void send_updates()
	{
		mrc_packet update;

		for (u32 used = 0; mrc_port_status_next(&status_, now_, &update);) {
			require(up_ & ~used & plane_bit(update.path.plane),
				"a round of updates takes a working plane at most once");
			used |= plane_bit(update.path.plane);
		}
		require(mrc_port_status_deadline(&status_) > now_, "nothing more is due");
	}

	Input &input_;
	Time now_ = second;
	u32 up_ = first_planes(2);
	mrc_port_status status_;
	mrc_datagram_history history_{};
	std::set<u64> ids_;
	u64 last_id_ = 0, newest_id_ = -1;
};

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);
	fuzz::Device device(input);

	while (!input.empty())
		device.step();
	return 0;
}
