// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The sysfs files that monitoring expects of every RDMA device. node_exporter gives up on all
 * of a host's cards if one device lacks board_id or the folder of port counters.
 *
 * ib_core would make that folder for a driver that answers performance management datagrams.
 * But their error counters stop at 8 or 16 bits, and nobody else has a use for them here.
 */

#include <rdma/ib_sysfs.h>

#include "verbs.h"

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "mrc\n");
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "software\n");
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", rdma_device_to_ibdev(device)->attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static struct attribute *device_attrs[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hw_rev.attr,
	NULL,
};

const struct attribute_group mrc_device_group = { .attrs = device_attrs };

/* InfiniBand counts data in words. */
#define WORD_BYTES 4
#define COUNTED(id) mrc_counter_read(&to_mdev(ibdev)->nic->counters, MRC_CNT_##id)

/* X(file, value). Those that are 0 count what only a physical link, a switch or a group has. */
#define PORT_COUNTERS(X)                                                               \
	X(port_xmit_data, COUNTED(TX_BYTES) / WORD_BYTES)                              \
	X(port_rcv_data, COUNTED(RX_BYTES) / WORD_BYTES)                               \
	X(port_xmit_packets, COUNTED(TX_PACKETS))                                      \
	X(port_rcv_packets, COUNTED(RX_PACKETS))                                       \
	X(unicast_xmit_packets, COUNTED(TX_PACKETS))                                   \
	X(unicast_rcv_packets, COUNTED(RX_PACKETS))                                    \
	X(port_rcv_errors, COUNTED(DROP_TRUNCATED) + COUNTED(DROP_LENGTH) +            \
				   COUNTED(DROP_VERSION) + COUNTED(DROP_ICRC))         \
	X(port_rcv_constraint_errors, COUNTED(DROP_PKEY))                              \
	X(port_xmit_discards, COUNTED(DROP_NO_ROUTE) + COUNTED(DROP_MTU) +             \
				      COUNTED(DROP_TX_QUEUE) + COUNTED(DROP_FIREWALL)) \
	X(link_downed, READ_ONCE(to_mdev(ibdev)->times_down))                          \
	X(multicast_xmit_packets, 0)                                                   \
	X(multicast_rcv_packets, 0)                                                    \
	X(symbol_error, 0)                                                             \
	X(link_error_recovery, 0)                                                      \
	X(local_link_integrity_errors, 0)                                              \
	X(excessive_buffer_overrun_errors, 0)                                          \
	X(port_rcv_remote_physical_errors, 0)                                          \
	X(port_rcv_switch_relay_errors, 0)                                             \
	X(port_xmit_constraint_errors, 0)                                              \
	X(port_xmit_wait, 0)                                                           \
	X(VL15_dropped, 0)

#define DEFINE_SHOW(file, value)                                              \
	static ssize_t file##_show(struct ib_device *ibdev, u32 port,         \
				   struct ib_port_attribute *attr, char *buf) \
	{                                                                     \
		return sysfs_emit(buf, "%llu\n", (u64)(value));               \
	}
#define LIST_COUNTER(file, value) &((struct ib_port_attribute)__ATTR_RO(file)).attr,

PORT_COUNTERS(DEFINE_SHOW)

static struct attribute *counter_attrs[] = { PORT_COUNTERS(LIST_COUNTER) NULL };
static const struct attribute_group counter_group = { .name = "counters", .attrs = counter_attrs };

const struct attribute_group *mrc_port_groups[] = { &counter_group, NULL };
