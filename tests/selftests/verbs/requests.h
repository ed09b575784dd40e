/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Each kind of work request, with only the members that it has.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <vector>

struct Remote {
	uint64_t addr = 0;
	uint32_t rkey = 0;
};

struct Write {
	uint64_t id = 0;
	std::vector<ibv_sge> from = {};
	Remote to = {};
	std::optional<uint32_t> imm = {};
	unsigned int flags = IBV_SEND_SIGNALED;

	// Valid while this is.
	ibv_send_wr request() const;
};

struct Destination {
	ibv_ah *ah = nullptr;
	uint32_t qpn = 0;
	uint32_t qkey = 0;
};

struct Send {
	uint64_t id = 0;
	std::vector<ibv_sge> from = {};
	Destination to = {}; // of a datagram
	std::optional<uint32_t> imm = {};
	unsigned int flags = IBV_SEND_SIGNALED;
	std::optional<uint32_t> invalidate = {}; // a key of the peer's
};

struct Read {
	uint64_t id = 0;
	Remote from = {};
	std::vector<ibv_sge> to = {};
	unsigned int flags = IBV_SEND_SIGNALED;
};

// A compare-and-swap with @swap, and otherwise a fetch-and-add.
struct Atomic {
	uint64_t id = 0;
	Remote word = {};
	std::vector<ibv_sge> result = {};
	uint64_t compare_add = 1;
	std::optional<uint64_t> swap = {};
	unsigned int flags = IBV_SEND_SIGNALED;
};

// Of a type 2 window.
struct Bind {
	uint64_t id = 0;
	ibv_mw *window = nullptr;
	uint32_t rkey = 0;
	ibv_mw_bind_info to = {};
	unsigned int flags = IBV_SEND_SIGNALED;
};

struct Invalidate {
	uint64_t id = 0;
	uint32_t rkey = 0;
	unsigned int flags = IBV_SEND_SIGNALED;
};

// Any of them.
struct Work {
	Work(const Write &write);
	Work(const Send &send);
	Work(const Read &read);
	Work(const Atomic &atomic);
	Work(const Bind &bind);
	Work(const Invalidate &invalidate);

	ibv_send_wr wr = {}; // without its scatter list
	std::vector<ibv_sge> sges;
};

// Each posts one chain or batch. @refused gets the index of the request that was refused.
int post_chain(ibv_qp *qp, const std::vector<Work> &requests, size_t *refused = nullptr);
int post_batch(ibv_qp_ex *qp, const std::vector<Work> &requests);

int post_receive(ibv_qp *qp, uint64_t id, std::vector<ibv_sge> into);
int post_receive(ibv_srq *srq, uint64_t id, std::vector<ibv_sge> into);
