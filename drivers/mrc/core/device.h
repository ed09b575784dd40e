/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A NIC: its identity, planes and wire settings, on which all other parts build.
 *
 * The data path runs with bottom halves off and under RCU: in the doorbell
 * call, in the receive softirq, in a QP's BH work and in a peer's timers.
 *
 * The driver's locks, outermost first. No two on one line are held together.
 *   generic netlink's locks, ib_core's for unregistering
 *   RTNL (the list of NICs, planes, settings), a verbs QP's mutex
 *   ib_core's for a GID table, the listener's for sending
 *   steer->lock, keys->lock, the hold pool's lock, port->address_lock,
 *	the lock of the table of congestion contexts
 *   the lock of a CPU's intake, sources->lock
 *   the lock of either half of a QP, peer->lock
 *   congestion->lock
 *   handover->lock, rq->lock, datagrams->lock, keys->bind_lock, peer->mtu.lock,
 *	steer->senders_lock
 *   cq->lock, region->lock, probes->lock, port->loopback's, netfilter's,
 *	IPsec's, and those of neighbours, qdiscs and netdevs
 *
 * The lock of a kernel user's ring stands alone: it is taken with interrupts off, and
 * nothing is taken under it. Nor is anything under the mutex of the devices' GUIDs.
 *
 * The callbacks of CQs and QPs, and those of the listener that come from the data
 * path, are made with no spinlock of the driver held but that of an intake or
 * sources->lock, which no verb takes.
 */
#ifndef MRC_CORE_DEVICE_H
#define MRC_CORE_DEVICE_H

#include "../net/port.h"
#include "event.h"

/* The other reading of each point on which MRC 1.0 is unclear. */
enum mrc_interop {
	/* In echoes and Structured EVs, the UDP source port is the high half. */
	MRC_INTEROP_PORT_HIGH = BIT(0),
	/* A SACK's or NACK's spdcid is its own sender's QPN. */
	MRC_INTEROP_SENDER_FIRST = BIT(1),
	/* The top bit of a SACK's bitmap stands for its base. */
	MRC_INTEROP_BITMAP_MSB_FIRST = BIT(2),
	/* The first MSN and RQMSN are 0. */
	MRC_INTEROP_MSN_FROM_ZERO = BIT(3),
	/* The P_Key of SACKs, NACKs and probes is checked too. */
	MRC_INTEROP_CHECK_CONTROL_PKEY = BIT(4),
};

/* What has to match the peers and the switches. */
struct mrc_wire_settings {
	u32 interop;
	u16 udp_port;
	u16 max_wimm;
	u8 dscp[MRC_CLASS_COUNT];
};

/**
 * struct mrc_nic_ops - what a NIC asks of its owner; all but the last under the RTNL
 * @port_changed: the first plane became usable, or the last one failed
 * @netdev_changed: a published NIC carries on without its netdev, or has one again
 * @netdev_gone: the NIC has lost its netdev and planes, and is to be destroyed
 * @visible_from: whether users in a namespace may see the device; must not sleep
 */
struct mrc_nic_ops {
	void (*port_changed)(void *owner, bool active);
	void (*netdev_changed)(void *owner, struct net_device *netdev);
	void (*netdev_gone)(void *owner);
	bool (*visible_from)(void *owner, const struct net *net);
};

/**
 * struct mrc_plane_ops - how steer/ hears of changes; called under the RTNL
 * @removed: a plane has been deleted, or has lost its netdev
 * @layout_changed: planes were added or deleted, or the halves of an EV were swapped
 * @state_changed: the planes that exist or are usable have changed
 * @host_changed: an address or an IPsec policy has come or gone beside some NIC
 */
struct mrc_plane_ops {
	void (*removed)(struct mrc_nic *nic, u8 number);
	void (*layout_changed)(struct mrc_nic *nic);
	void (*state_changed)(struct mrc_nic *nic);
	void (*host_changed)(struct mrc_nic *nic);
};

/**
 * struct mrc_nic - one device
 * @port: its planes and addresses
 * @counters: per CPU, and summed when read
 * @dscp: by enum mrc_class
 * @interop: enum mrc_interop
 * @max_wimm: how many WriteIMMs a new QP keeps in flight, unless its program says
 * @overhead: the most bytes of SRv6 that any route adds to a packet
 * @steer: profiles, routes and peers; private to steer/
 * @plane_ops: steer/'s callbacks
 * @engine: the QPs; private to engine/
 * @ev_events: on their way to the listener
 * @link: in the list of NICs, for as long as the port has a namespace
 * @net: that namespace, for comparison only, even after the NIC has left it
 * @awaited: the name of the port's netdev, while that is absent
 * @index: unique, and in the order of the list
 * @published: administrators can see it
 * @name: the owner's, kept by reference
 * @ops: the owner's callbacks
 * @owner: their argument
 *
 * The settings change under the RTNL. Read them with READ_ONCE() elsewhere.
 */
struct mrc_nic {
	struct mrc_port port;
	struct mrc_counters counters;
	u8 dscp[MRC_CLASS_COUNT];
	u32 interop;
	u16 max_wimm;
	u32 overhead;

	struct mrc_steer *steer;
	const struct mrc_plane_ops *plane_ops;
	struct mrc_engine *engine;
	struct mrc_event_queue ev_events;

	struct list_head link;
	const struct net *net;
	char awaited[IFNAMSIZ];
	u32 index;
	bool published;
	const char *name;
	const struct mrc_nic_ops *ops;
	void *owner;
};

/* Without the RTNL; before the first NIC is made and after the last has gone. */
int mrc_core_init(const struct mrc_nic_listener *listener, struct mrc_wire_settings defaults);
void mrc_core_exit(void);

/*
 * A NIC's life, in order. Between the first two and the last two, the parts above
 * add and remove their state. Attaching makes @netdev plane 1, unless it is an mrc netdev
 * or a dummy. Publishing shows the NIC to administrators, and fails if the netdev has gone.
 */
struct mrc_nic *mrc_nic_alloc(struct net_device *netdev, const char *name,
			      const struct mrc_port_ops *port_ops);
int mrc_nic_attach(struct mrc_nic *nic, const struct mrc_nic_ops *ops, void *owner);
int mrc_nic_publish(struct mrc_nic *nic);
void mrc_nic_detach(struct mrc_nic *nic);
void mrc_nic_free(struct mrc_nic *nic);

/*
 * The addresses that the NIC answers to; IPv4 ones are mapped. Adding one fails with
 * -EADDRNOTAVAIL unless @netdev is the NIC's, or is above that and in the same namespace.
 */
struct mrc_address *mrc_nic_add_address(struct mrc_nic *nic, const struct in6_addr *addr,
					struct net_device *netdev);
void mrc_nic_del_address(struct mrc_nic *nic, struct mrc_address *address);

/**
 * struct mrc_port_info - the planes, taken together
 * @speed: of those that are usable, in Mb/s
 * @pmtu: the largest payload that fits all of them, or 0 if none does
 * @active: at least one is usable
 */
struct mrc_port_info {
	u32 speed;
	u16 pmtu;
	bool active;
};

void mrc_nic_query_port(const struct mrc_nic *nic, struct mrc_port_info *info);
/* The largest payload that fits @mtu with @overhead bytes of encapsulation, or 0. */
u16 mrc_pmtu_within(u32 mtu, unsigned int overhead);

bool mrc_nic_heard_in(const struct mrc_nic *nic, const struct net *net);

/*
 * For the rest, hold the RTNL, which keeps a NIC that has been found alive. A call
 * that fails changes nothing, and says why in @extack.
 */

/* The NIC with the lowest index not below @index that @net may see, or NULL. */
struct mrc_nic *mrc_nic_from_index(const struct net *net, u32 index);
struct mrc_nic *mrc_nic_find(const struct net *net, const char *name);
bool mrc_any_nic_heard_in(const struct net *net);

struct mrc_plane_info {
	struct net_device *netdev; /* NULL if the plane is absent */
	const char *name;
	u64 tx_packets;
	u64 tx_bytes;
	u64 rx_packets;
	u64 rx_bytes;
	u32 mtu;
	u32 speed; /* Mb/s, or 0 if the netdev does not say */
	bool usable; /* up, and not denied */
	bool denied;
	bool provisional;
};

/* If there is no netdev called @name, the plane is absent until one comes up. */
int mrc_nic_add_plane(struct mrc_nic *nic, u8 number, const char *name,
		      struct netlink_ext_ack *extack);
int mrc_nic_del_plane(struct mrc_nic *nic, u8 number, struct netlink_ext_ack *extack);
/*
 * A denied plane counts as down, here and to peers. It still receives, and takes probes.
 * A @provisional request neither replaces nor lifts a denial that is not provisional.
 */
int mrc_nic_deny_plane(struct mrc_nic *nic, u8 number, bool denied, bool provisional,
		       struct netlink_ext_ack *extack);
/* False if there is no such plane. */
bool mrc_nic_query_plane(const struct mrc_nic *nic, u8 number, struct mrc_plane_info *info);

/* Lets an mrc netdev's MTU follow the port's. Hold no other lock of the driver. */
void mrc_nic_fit_netdev(struct mrc_nic *nic);

void mrc_nic_get_wire(const struct mrc_nic *nic, struct mrc_wire_settings *wire);
int mrc_nic_set_wire(struct mrc_nic *nic, const struct mrc_wire_settings *wire,
		     struct netlink_ext_ack *extack);

/* For planes.c, whose notifier may not call mrc_port_read_speeds(). */
void mrc_nics_read_speeds_later(void);

/* For device.c. */
void mrc_nic_remove_planes(struct mrc_nic *nic);
void mrc_nic_offer_plane(struct mrc_nic *nic, struct net_device *netdev);
void mrc_nic_plane_event(struct mrc_nic *nic, struct net_device *netdev, unsigned long event);

#endif /* MRC_CORE_DEVICE_H */
