/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the tests of both QP types start from.
#pragma once

#include <gtest/gtest.h>

#include "objects.h"

constexpr size_t mtu = 1024; // of the default Path

class TwoHosts : public testing::Test {
protected:
	// Whatever its QP's state, a test must have claimed every event that it caused.
	void TearDown() override;

	Host &h0 = Host::shared(0);
	Host &h1 = Host::shared(1);
};

// A QP on each host, of the type under test and still in RESET; a writes source to b's target.
class QpPair : public TwoHosts, public testing::WithParamInterface<ibv_qp_type> {
protected:
	static constexpr size_t buffer_size = 64 * mtu;

	QpPair();

	Write small_write(uint64_t id = 0) const;

	const ibv_qp_type type = GetParam();
	Buffer source{ h0, buffer_size };
	Buffer target{ h1, buffer_size };
	Endpoint a{ h0, type };
	Endpoint b{ h1, type };
};

class Connected : public QpPair {
protected:
	Connected();
};

// Two connected RC QPs with every right. a's side is near, and b's far.
class RcPair : public TwoHosts {
protected:
	static constexpr size_t buffer_size = 64 * mtu;
	static constexpr Shape shape = { .cap = { 64, 64, 4, 4, 64 } };

	RcPair();

	void reconnect(Path path);

	Buffer near{ h0, buffer_size, { .access = all_rights } };
	Buffer far{ h1, buffer_size, { .access = all_rights } };
	Endpoint a{ h0, IBV_QPT_RC, shape };
	Endpoint b{ h1, IBV_QPT_RC, shape };

private:
	uint32_t psn_ = 0;
};

enum class Links {
	clean,
	bad
};

// Each test runs on clean links, and again on links that lose, repeat and reorder.
class Operations : public RcPair, public testing::WithParamInterface<Links> {
public:
	static void TearDownTestSuite();

protected:
	Operations();

	// Once on clean links. On bad ones at least @rounds times, and until each fault has struck.
	void repeat(size_t rounds, const std::function<void()> &round) const;
};

// While it lives, all that h1 sends is lost.
class Silence {
public:
	Silence();
	Silence(const Silence &) = delete;
	~Silence();
};

void degrade_links();
void restore_links();

std::string type_name(const testing::TestParamInfo<ibv_qp_type> &info);

#define ON_BOTH_QP_TYPES(suite) \
	INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(IBV_QPT_RC, IBV_QPT_MRC), type_name)

// Each adds a failure at its caller's line.
void expect_completion(const ibv_wc &wc, uint64_t id, ibv_wc_status status = IBV_WC_SUCCESS,
		       Caller caller = Caller::current());
// The event, and the error state with it.
void expect_qp_event(const Endpoint &endpoint, ibv_event_type event,
		     Caller caller = Caller::current());
// That @from, which is connected, can write several packets to @to's host.
void expect_transfer(Endpoint &from, const Endpoint &to, Caller caller = Caller::current());
