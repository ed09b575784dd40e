// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Connects two QPs of this process through rdma_cm, and disconnects them when it goes.
#pragma once

#include <rdma/rdma_cma.h>

#include "objects.h"

class CmConnection {
public:
	// The QPs are in RESET, on the lab's hosts @from and @to. Throws if it fails.
	CmConnection(int from, Endpoint &active, int to, Endpoint &passive, uint8_t rd_atomic);
	CmConnection(const CmConnection &) = delete;
	~CmConnection();

private:
	Owned<rdma_cm_id> create_id(int host) const;
	// Returns the ID that the event is about.
	rdma_cm_id *expect_event(rdma_cm_event_type type) const;

	const std::unique_ptr<rdma_event_channel, void (*)(rdma_event_channel *)> channel_;
	const Owned<rdma_cm_id> listener_, active_;
	Owned<rdma_cm_id> passive_ = { nullptr, rdma_destroy_id };
};
