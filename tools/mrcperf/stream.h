/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A stream of verified messages of one size, from client to server.
//
// Each is one write or SEND, with an immediate, into a ring of slots. Credits go back over TCP, so
// that the fabric under test carries the stream and its acknowledgements alone.
#pragma once

#include "connection.h"
#include "pattern.h"
#include "report.h"

namespace mrcperf {

struct Session {
	const Options &options;
	Control &control;
	Connection &connection;
	Report &report;

	Op op() const
	{
		return connection.settings().op;
	}
};

uint32_t stream_depth(const Options &options, uint64_t size);
uint64_t stream_buffer_bytes(uint64_t size, uint32_t depth);

uint64_t slot_offset(const Begin &stream, uint64_t message);
std::span<uint8_t> slot(const Session &session, const Begin &stream, uint64_t message);
void check_fit(const Session &session, const Begin &stream);
// That @wc is the completion of the request for @message.
void check_turn(const Session &session, uint64_t message, const ibv_wc &wc);
void verify_bytes(std::span<const uint8_t> data, const Pattern &pattern, uint64_t message);
// Call it the moment that the immediate is seen, which shows that it came after its data.
void verify(std::span<const uint8_t> data, const Begin &stream, uint64_t message, const ibv_wc &wc);

// The client's last word on a size, so that the next one's data cannot overtake this one's.
void end_stream(const Session &session, uint64_t messages);

void send_stream(const Session &session, const Offer &target, const Begin &stream);
void receive_stream(const Session &session, const Begin &stream);

} // namespace mrcperf
