/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the suites share. Everything returned here lasts until the test ends. */
#ifndef MRC_KUNIT_FIXTURE_H
#define MRC_KUNIT_FIXTURE_H

#include <kunit/test.h>

#include "mem/mem.h"
#include "steer/steer.h"

#define TEST_UDP_PORT 4791

/* A NIC with no netdev and no QPs. */
struct mrc_nic *test_nic(struct kunit *test);

/* A key of @pd for @length bytes of the kernel's memory, which has its own addresses. */
u32 test_key(struct kunit *test, const struct mrc_pd *pd, void *memory, size_t length, u32 rights);

struct in6_addr test_address(const char *text);

struct sk_buff *test_own_skb(struct kunit *test, struct sk_buff *skb);
struct sk_buff *test_begin_packet(struct kunit *test, const struct mrc_flow *flow,
				  const struct mrc_packet *pkt);
/* @rows ends with NULL. */
struct sk_buff *test_skb_from_hex(struct kunit *test, const char *const *rows);

/* A copy of @skb with @head bytes in the linear part, and the rest in small fragments. */
struct sk_buff *test_fragment(struct kunit *test, const struct sk_buff *skb, unsigned int head);

/* Parses and decodes as the receive path does. False if it is not MRC, or is dropped. */
bool test_receive(struct mrc_nic *nic, struct sk_buff *skb, struct mrc_frame *frame,
		  struct mrc_packet *pkt);

#endif /* MRC_KUNIT_FIXTURE_H */
