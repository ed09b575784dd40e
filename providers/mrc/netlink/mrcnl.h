/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The client of the "mrc" generic netlink family, whose spec explains the values.
 * It is linked statically and is no public interface.
 *
 * Calls return a negative errno on failure. A handle serves one thread at a time.
 */
#ifndef MRCNL_H
#define MRCNL_H

#include <stddef.h>
#include <stdint.h>

#include <linux/mrc_netlink.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MRCNL_NAME_SIZE 64

struct mrcnl;

struct mrcnl_dev {
	char dev[MRCNL_NAME_SIZE];
	char netdev[MRCNL_NAME_SIZE];
	uint32_t state;
	uint32_t mtu;
	uint32_t speed;
	uint32_t planes;
	uint32_t udp_port;
	uint32_t dscp_no_trim;
	uint32_t dscp_trimmable;
	uint32_t dscp_retransmit;
	uint32_t dscp_trimmed;
	uint32_t dscp_trimmed_lasthop;
	uint32_t dscp_control;
};

struct mrcnl_plane {
	char dev[MRCNL_NAME_SIZE];
	char netdev[MRCNL_NAME_SIZE];
	uint32_t number;
	uint32_t state;
	uint32_t mtu;
	uint32_t speed;
	uint64_t tx_packets;
	uint64_t tx_bytes;
	uint64_t rx_packets;
	uint64_t rx_bytes;
};

struct mrcnl_counter {
	char dev[MRCNL_NAME_SIZE];
	char name[MRCNL_NAME_SIZE];
	uint64_t value;
};

/* A new value for a 32-bit attribute. */
struct mrcnl_setting {
	uint16_t attr;
	uint32_t value;
};

/* Fails with -ENOENT if the module is not loaded. */
int mrcnl_open(struct mrcnl **result);
void mrcnl_close(struct mrcnl *nl);
/* Why the last call failed: in the kernel's words, if it gave any. */
const char *mrcnl_reason(const struct mrcnl *nl);

/*
 * These list what belongs to @dev, or to every device if it is NULL, device by
 * device. They return the length of an array, which the caller must free().
 */
int mrcnl_list_devs(struct mrcnl *nl, const char *dev, struct mrcnl_dev **devs);
int mrcnl_list_planes(struct mrcnl *nl, const char *dev, struct mrcnl_plane **planes);
int mrcnl_list_counters(struct mrcnl *nl, const char *dev, struct mrcnl_counter **counters);

int mrcnl_set_dev(struct mrcnl *nl, const char *dev, const struct mrcnl_setting *settings,
		  size_t count);
int mrcnl_add_plane(struct mrcnl *nl, const char *dev, uint32_t number, const char *netdev);
int mrcnl_del_plane(struct mrcnl *nl, const char *dev, uint32_t number);

#ifdef __cplusplus
}
#endif

#endif /* MRCNL_H */
