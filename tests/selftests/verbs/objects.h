/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Verbs objects, with defaults that a test overrides only where they matter to it.
#pragma once

#include <infiniband/mrcdv.h>
#include <unistd.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "guest.h"
#include "requests.h"

template <typename Object>
using Owned = std::unique_ptr<Object, int (*)(Object *)>;

template <typename Object>
Owned<Object> own(Object *object, int (*destroy)(Object *), Caller caller = Caller::current())
{
	must(object ? 0 : errno ? errno : EINVAL, caller);
	return { object, destroy };
}

// The errno value with which a verb refused to make an object, or 0 if it made one.
template <typename Object>
int refusal(Object *object, int (*destroy)(Object *))
{
	return object ? destroy(object) : errno;
}

struct Host {
	Host(const std::string &name, int index);

	// Another context on the device of lab host @number, and the one that tests share.
	static Host open(int number);
	static Host &shared(int number);

	uint64_t counter(const std::string &name) const;
	// The next asynchronous event, already acknowledged.
	ibv_async_event wait_event(Caller caller = Caller::current()) const;
	bool has_event() const;
	ibv_ah_attr address_of(const Host &peer) const;

	Owned<ibv_context> context;
	Owned<ibv_pd> pd;
	int gid_index;
	ibv_gid gid = {};
};

bool is_readable(int fd);

// How much a counter has grown since this was made.
class Growth {
public:
	Growth(const Host &host, const std::string &counter);

	uint64_t operator()() const;
	void wait(uint64_t at_least = 1, Caller caller = Caller::current()) const;

private:
	std::function<uint64_t()> read_;
	uint64_t start_;
};

inline const size_t page = getpagesize();
constexpr int all_rights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
			   IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

struct Region {
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	size_t misalignment = 0;
	std::optional<uint64_t> iova = {};
	bool huge = false;
	ibv_pd *pd = nullptr; // the host's
};

// Zeroed, registered memory, with a page either side to catch stray writes.
class Buffer {
public:
	Buffer(const Host &host, size_t size, const Region &region = {});
	Buffer(const Buffer &) = delete;
	~Buffer();

	std::span<uint8_t> bytes(size_t offset = 0, size_t length = std::dynamic_extent) const;
	ibv_sge sge(size_t offset, size_t length) const;
	ibv_sge whole() const;
	Remote at(size_t offset = 0) const;
	uint64_t &word(size_t offset = 0) const;
	// For binding a window to a part of it.
	ibv_mw_bind_info part(size_t offset, size_t length, unsigned int access) const;

	// With bytes that are never 0, and that differ from call to call.
	Buffer &fill();
	void clear();
	bool is_blank() const;
	// Whether @data is at @offset, and all else is 0.
	bool holds_only(std::span<const uint8_t> data, size_t offset = 0) const;
	// Its keys stay known, for use after their time.
	void deregister();

private:
	std::span<uint8_t> mapping_;
	std::span<uint8_t> bytes_;
	Owned<ibv_mr> mr_ = { nullptr, ibv_dereg_mr };
	uint64_t iova_;
	uint32_t lkey_;
	uint32_t rkey_;
};

bool same(std::span<const uint8_t> left, std::span<const uint8_t> right);

struct Shape {
	ibv_qp_cap cap = { 64, 64, 2, 1, 64 };
	bool signal_all = false;
	bool extended = false;
	// In place of CQs of its own.
	ibv_cq *send_cq = nullptr;
	ibv_cq *recv_cq = nullptr;
	ibv_srq *srq = nullptr;
};

struct Path {
	ibv_mtu mtu = IBV_MTU_1024;
	uint32_t psn = 0xfffff0; // most tests cross the wrap
	uint8_t timeout = 20;
	uint8_t retry = 7;
	uint8_t rnr_retry = 7;
	unsigned int access = IBV_ACCESS_REMOTE_WRITE;
	mrcdv_qp_attr mrc = {};
	bool complete = false; // with the attributes that mrc leaves optional and rxe requires
	uint8_t max_rd_atomic = 16;
	uint8_t max_dest_rd_atomic = 16;
	uint32_t qkey = 0x1234abcd;
	uint8_t dscp = 0;
};

// With all that READs and atomics need.
constexpr Path full_rc = { .access = all_rights, .complete = true };

struct Step {
	ibv_qp_attr attr;
	int mask;
};

std::optional<ibv_wc> poll_one(ibv_cq *cq);
ibv_wc wait_one(ibv_cq *cq, Caller caller = Caller::current());

class Endpoint {
public:
	Endpoint(const Host &home, ibv_qp_type type, const Shape &shape = {});

	// What takes the QP to @state from the one before.
	Step step_to(ibv_qp_state state, const Endpoint &peer, const Path &path = {}) const;
	int apply(Step step);
	// Takes every step from the present state to @state.
	void advance(ibv_qp_state state, const Endpoint &peer, const Path &path = {});
	// For RESET and ERR, which need no attributes.
	void move_to(ibv_qp_state state);
	ibv_qp_attr query() const;
	ibv_qp_state state() const;

	// As one chain. @refused gets the index of the request that was refused.
	int try_post(const std::vector<Write> &writes, size_t *refused = nullptr);
	void post(const Write &write, Caller caller = Caller::current());
	// Through the ibv_wr_ calls if the QP is an extended one.
	void post(const Work &request, Caller caller = Caller::current());
	void post_all(const std::vector<Work> &requests, Caller caller = Caller::current());
	int try_receive(uint64_t id = 0);
	void receive(uint64_t id, const std::vector<ibv_sge> &into,
		     Caller caller = Caller::current());
	// Their ids count from 0.
	void post_receives(size_t count);

	ibv_wc wait_send(Caller caller = Caller::current());
	ibv_wc wait_receive(Caller caller = Caller::current());
	ibv_wc_status run(const Write &write, Caller caller = Caller::current());
	ibv_wc_status run(const Work &request, Caller caller = Caller::current());

	const Host &host;
	ibv_qp_cap granted = {};
	Owned<ibv_cq> own_send_cq = { nullptr, ibv_destroy_cq };
	Owned<ibv_cq> own_recv_cq = { nullptr, ibv_destroy_cq };
	Owned<ibv_qp> qp = { nullptr, ibv_destroy_qp };
};

void connect(Endpoint &one, Endpoint &other, const Path &path = {});
