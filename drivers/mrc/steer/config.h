/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How administrators steer traffic: profiles, routes and probes.
 *
 * The caller holds the RTNL. A call that fails changes nothing, and says why in
 * @extack. "_from" functions find the first object at or after a key, and return
 * false if there is none.
 */
#ifndef MRC_STEER_CONFIG_H
#define MRC_STEER_CONFIG_H

#include "../core/device.h"
#include "../proto/cc/profile.h"
#include "../proto/path/ev_set.h"

/* Of each kind. Id 0 is the built-in default, which cannot be listed or changed. */
#define MRC_MAX_PROFILES 256
#define MRC_MAX_PROFILE_EVS 4096
#define MRC_MAX_ROUTES 4096
/* A probe is forgotten once so many more have been sent. */
#define MRC_MAX_PROBES 8192
/* Above the largest packet of a QP, and within one buffer. */
#define MRC_MAX_PROBE_SIZE 4352

/*
 * Profiles
 *
 * Setting one creates it or replaces it whole. Only an online profile can be
 * used, and one that is in use (@users, an output) can neither go offline nor be
 * deleted. QPs take up a change to an online profile with their next packet.
 */

enum mrc_ev_format_mode {
	/* At most 16 bits: the UDP source port. */
	MRC_FORMAT_UDP,
	/* Up to 16 bits fill the source port. Up to 32 take the flow label too, and need IPv6. */
	MRC_FORMAT_STEV,
	/* Up to 128 bits fill the outer destination. Up to 256 take an SRH too. */
	MRC_FORMAT_SRV6,
};

/* While online, it cannot be changed. Its users are the online EV profiles. */
struct mrc_format_attr {
	u64 id;
	enum mrc_ev_format_mode mode;
	struct mrc_ev_slots slots;
	bool online;
	u32 users;
};

int mrc_nic_set_format(struct mrc_nic *nic, const struct mrc_format_attr *attr,
		       struct netlink_ext_ack *extack);
int mrc_nic_del_format(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack);
bool mrc_nic_format_from(struct mrc_nic *nic, u64 id, struct mrc_format_attr *attr);

enum mrc_ev_mode {
	/* Source ports and flow labels for ECMP. It has no format and no fields. */
	MRC_EV_MODE_AUTO,
	MRC_EV_MODE_EXPLICIT,
	MRC_EV_MODE_GENERATED,
};

enum mrc_ev_events {
	MRC_EV_EVENTS_GOOD = BIT(0),
	MRC_EV_EVENTS_BAD = BIT(1),
};

/**
 * struct mrc_ev_profile_attr - a set of EVs
 * @id: the administrator's choice
 * @format: must exist, and be online for the profile to be
 * @seed: picks automatic and generated EVs, where there are more than @count
 * @mode: how the EVs come about
 * @count: explicit EVs; or the most to make, shared evenly by the device's planes.
 *	They are made anew when planes are added or deleted.
 * @min_active: see struct mrc_ev_set
 * @events: enum mrc_ev_events, the changes that listeners hear of
 * @fields: how a compact EV expands
 * @online: while it stays so, @format, @mode and @count cannot change
 * @size: an output: the EVs that it has now
 * @users: routes, those that only QPs still hold included
 */
struct mrc_ev_profile_attr {
	u64 id;
	u64 format;
	u64 seed;
	enum mrc_ev_mode mode;
	u32 count;
	u32 min_active;
	u32 events;
	struct mrc_ev_fields fields;
	bool online;
	u32 size;
	u32 users;
};

/* A compact EV. Plane 0 marks an empty place, which only an offline profile may have. */
struct mrc_ev_value {
	u8 bytes[MRC_EV_BYTES];
	u8 plane;
	bool denied;
	bool provisional; /* see mrc_nic_deny_plane() */
};

/**
 * struct mrc_ev_info - one EV of a profile
 * @value: its compact form
 * @expanded: like the members below, only for an online profile
 * @expanded_bytes: how much of that the format uses; 0 if the profile is offline
 * @entropy: its flow label and source port, as QPs, events and probes name it
 * @bad_qps: how many QPs take it for bad; see mrc_nic_count_bad_evs()
 */
struct mrc_ev_info {
	struct mrc_ev_value value;
	u8 expanded[MRC_EV_BYTES];
	u8 expanded_bytes;
	u32 entropy;
	u32 bad_qps;
};

/*
 * @evs has @attr->count entries, and is for explicit profiles only. With NULL,
 * one of the same count keeps its EVs, and any other gets empty places. EVs that
 * are made anew stay denied if they were.
 */
int mrc_nic_set_ev_profile(struct mrc_nic *nic, const struct mrc_ev_profile_attr *attr,
			   const struct mrc_ev_value *evs, struct netlink_ext_ack *extack);
int mrc_nic_del_ev_profile(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack);
bool mrc_nic_ev_profile_from(struct mrc_nic *nic, u64 id, struct mrc_ev_profile_attr *attr);

/* Denies or allows every copy of each of @evs, as its @denied says. */
int mrc_nic_deny_evs(struct mrc_nic *nic, u64 id, const struct mrc_ev_value *evs, u32 count,
		     struct netlink_ext_ack *extack);
/* The first @count EVs. Returns how many, or -ENOENT. */
int mrc_nic_list_evs(struct mrc_nic *nic, u64 id, struct mrc_ev_info *evs, u32 count);

/* While it stays online, its algorithm cannot change. */
struct mrc_cc_attr {
	u64 id;
	struct mrc_cc_profile profile;
	bool online;
	u32 users;
};

int mrc_nic_set_cc(struct mrc_nic *nic, const struct mrc_cc_attr *attr,
		   struct netlink_ext_ack *extack);
int mrc_nic_del_cc(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack);
bool mrc_nic_cc_from(struct mrc_nic *nic, u64 id, struct mrc_cc_attr *attr);

/* Routes */

/**
 * struct mrc_route_attr - how to reach a prefix; the longest that matches applies
 * @prefix: IPv4 is mapped, and matches IPv4 only; IPv6 matches IPv6 only
 * @prefix_length: of the IPv6 form
 * @ev_profile: or 0
 * @cc_profile: or 0
 * @has_template: encapsulate by @tmpl. It needs a profile that fills the source port only.
 * @tmpl: gives the SRv6 path from the plane, the EV and the peer's address
 * @source: of the outer header, or :: for the endpoint's own address
 *
 * A QP keeps the route that it found when it went to RTR. An SRH whose segment
 * equals the outer destination is sent as a copy, with no segment left.
 */
struct mrc_route_attr {
	struct in6_addr prefix;
	u8 prefix_length;
	u64 ev_profile;
	u64 cc_profile;
	bool has_template;
	struct mrc_template tmpl;
	struct in6_addr source;
};

int mrc_nic_set_route(struct mrc_nic *nic, const struct mrc_route_attr *attr,
		      struct netlink_ext_ack *extack);
int mrc_nic_del_route(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		      struct netlink_ext_ack *extack);
/* In the order of creation. Sets *@serial to that of the route found. */
bool mrc_nic_route_from(struct mrc_nic *nic, u32 *serial, struct mrc_route_attr *attr);
bool mrc_nic_route_at(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		      struct mrc_route_attr *attr);
/* The route that a new QP to @peer would get. */
bool mrc_nic_route_for(struct mrc_nic *nic, const struct in6_addr *peer,
		       struct mrc_route_attr *attr);
/*
 * The SRv6 path that such a QP would take for an EV. Returns how many of the
 * MRC_EV_BYTES at @path it fills: 16, 32 with an SRH, or 0 without SRv6.
 */
unsigned int mrc_nic_srv6_path(struct mrc_nic *nic, const struct in6_addr *peer, u8 plane,
			       u32 entropy, u8 *path);

/* Probes */

/**
 * struct mrc_probe_attr - one EV probe, or one port status update
 * @cookie: comes back with the answer
 * @source: one of the device's addresses, or :: to let it choose
 * @dest: any MRC device. With an SRv6 path that leads back, this one: then the
 *	probe's own arrival is its answer.
 * @entropy: flow label and source port
 * @planes: for an update, those that @dest is to take for working
 * @size: for an EV probe, the most bytes that padding may give its outermost IP packet
 * @update: it is a port status update. It is sent once, and the device's own go on.
 * @plane: may be denied
 * @answer_plane: the answer is to take this plane's path; or 0 for that of its arrival
 * @answer_by_arrival: but is to leave by the plane of its arrival all the same
 * @dscp: or 0 for that of data that is not trimmed; for an update, of the control class
 * @path_bytes: of @path, 16 or 32; or 0 to go by the route for @dest
 * @path: an SRv6 destination, and the segment of an SRH
 */
struct mrc_probe_attr {
	u64 cookie;
	struct in6_addr source;
	struct in6_addr dest;
	u32 entropy;
	u32 planes;
	u16 size;
	bool update;
	u8 plane;
	u8 answer_plane;
	bool answer_by_arrival;
	u8 dscp;
	u8 path_bytes;
	u8 path[MRC_EV_BYTES];
};

/* Does not wait. An answer, if any comes, goes to the listener. */
int mrc_nic_send_probe(struct mrc_nic *nic, const struct mrc_probe_attr *attr,
		       struct netlink_ext_ack *extack);

/* Fills @name, of IFNAMSIZ bytes, with the netdev that it would leave by. False if none. */
bool mrc_nic_probe_netdev(struct mrc_nic *nic, const struct mrc_probe_attr *attr, char *name);

/*
 * The planes whose MTU is too small for the QPs to a peer. Sets *@key to that of the
 * one found. Those of idle peers are tried again as a result, at most once a second.
 */
bool mrc_nic_path_mtu_from(struct mrc_nic *nic, u64 *key, struct mrc_path_mtu *finding);

/* Peers */

enum mrc_hello_phase {
	MRC_HELLO_NONE,
	MRC_HELLO_ASKING,
	MRC_HELLO_SETTLED,
};

/**
 * struct mrc_way_info - how one plane reaches one peer
 * @source: our GID
 * @dest: the peer's
 * @local: what stands in for @source on this plane
 * @remote: and for @dest
 * @netdev: that the route is by; empty if there is none
 * @qps: how many use the peer
 * @peer_planes: those of the peer's that it has listed an address for
 * @phase: of the hello
 * @plane: ours
 * @peer_plane: the one that has @remote, or 0 if the plane uses the GIDs for want of one
 * @arrival_plane: the peer's that the hello came in by, or 0
 * @up: it works at both ends, as far as they know, and has a route
 */
struct mrc_way_info {
	struct in6_addr source;
	struct in6_addr dest;
	struct in6_addr local;
	struct in6_addr remote;
	char netdev[IFNAMSIZ];
	u32 qps;
	u32 peer_planes;
	enum mrc_hello_phase phase;
	u8 plane;
	u8 peer_plane;
	u8 arrival_plane;
	bool up;
};

/*
 * Starts a hello as a QP would, or @always, and keeps what it finds for 10 s.
 * Probes go by that. @source may be :: to let the device choose.
 */
int mrc_nic_greet(struct mrc_nic *nic, const struct in6_addr *source, const struct in6_addr *dest,
		  bool always, struct netlink_ext_ack *extack);
/* Sets *@key to that of the one found. */
bool mrc_nic_way_from(struct mrc_nic *nic, u64 *key, struct mrc_way_info *info);

#endif /* MRC_STEER_CONFIG_H */
