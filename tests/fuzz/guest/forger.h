// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a correct peer might say to a QP, from the BTH on, with zeros for payload.
#pragma once

#include <deque>

#include "mutator.h"

class Forger {
public:
	// The memory that requests name. Now and then they bear one of the other keys.
	struct Targets {
		const Buffer &written;
		const Buffer &read;
		const Buffer &words;
		std::vector<Remote> forbidden;
	};

	Forger(Dice &dice, const Endpoint &end, const Path &path, const Targets &targets);

	// Takes note of a packet that has left the device.
	void hear(const Bytes &packet);
	// A request or a response: mostly the next, and again and again until it is acknowledged.
	Bytes data();
	Bytes reply();
	// A probe or an endpoint operation.
	Bytes inquiry();

	// The odds against damage to a packet. Long ones let a connection grow old.
	const size_t calm;
	const size_t mtu;

private:
	// What the QP has sent, as far as a reply needs it.
	struct Heard {
		uint32_t psn;
		uint32_t entropy;
		uint16_t number; // of the message or of the probe
		bool is_probe;
		uint8_t channel; // 0 or flag_response
	};

	// One direction of one of the two channels.
	struct Channel {
		uint32_t psn;
		uint8_t flag = 0;
		uint16_t messages = 0;
		uint16_t receives = 0;
		std::deque<Bytes> planned = {};
		size_t next = 0; // of those
	};

	void take_sack(std::span<const uint8_t> bth);
	Bytes &plan_packet(Channel &channel, uint8_t opcode);
	void plan_message(Channel &channel, Opcode first, uint32_t size, bool has_imm,
			  Remote start = {});
	Remote aim_at(const Buffer &memory, uint32_t size, size_t alignment = 1);
	void plan_request();
	void plan_response(std::span<const uint8_t> request);

	Dice &dice_;
	const ibv_qp &qp_;
	const Targets &targets_;
	Channel requests_, responses_;
	uint16_t last_answered_ = 0;
	std::deque<Heard> heard_;
};
