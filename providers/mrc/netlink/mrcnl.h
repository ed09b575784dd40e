/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The client of the "mrc" generic netlink family, whose spec explains the values.
 * It is linked statically and is no public interface.
 *
 * Calls return a negative errno on failure. A handle serves one thread at a time.
 */
#ifndef MRCNL_H
#define MRCNL_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/mrc_netlink.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MRCNL_NAME_SIZE 64
#define MRCNL_EV_SIZE 32
#define MRCNL_MAX_PLANES 16
#define MRCNL_MAX_FIELDS 16
#define MRCNL_MAX_PATCHES 16
#define MRCNL_MAX_EVS 4096
#define MRCNL_RATIO_ONE 65536

/* Which members of a structure a call is to set, by their attributes. */
#define MRCNL_ATTR(attr) (UINT32_C(1) << (attr))
#define MRCNL_ALL UINT32_MAX

struct mrcnl;

struct mrcnl_dev {
	char dev[MRCNL_NAME_SIZE];
	char netdev[MRCNL_NAME_SIZE];
	uint32_t ifindex; /* 0 outside the device's namespace */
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
	uint32_t port_high;
	uint32_t sender_first;
	uint32_t bitmap_msb_first;
	uint32_t msn_from_zero;
	uint32_t check_control_pkey;
	uint32_t max_profiles;
	uint32_t max_profile_evs;
	uint32_t max_plane_evs;
	uint32_t max_probes;
	uint32_t max_wimm;
};

struct mrcnl_plane {
	char dev[MRCNL_NAME_SIZE];
	char netdev[MRCNL_NAME_SIZE];
	uint32_t ifindex; /* 0 outside the device's namespace */
	uint32_t number;
	uint32_t state;
	uint32_t mtu;
	uint32_t speed;
	uint32_t denied;
	uint32_t provisional;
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

/* An SRv6 path of 16 or 32 bytes, an expanded EV, or the widths of slots. */
struct mrcnl_bytes {
	uint32_t length;
	uint8_t bytes[MRCNL_EV_SIZE];
};

struct mrcnl_format {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	uint32_t state; /* enum mrc_profile_state */
	uint32_t mode; /* enum mrc_format_mode */
	struct mrcnl_bytes slots;
	uint32_t users;
};

struct mrcnl_field {
	uint32_t width;
	uint32_t init;
	uint32_t mask;
	uint32_t min;
	uint32_t max;
};

struct mrcnl_fields {
	uint32_t count;
	struct mrcnl_field items[MRCNL_MAX_FIELDS];
};

struct mrcnl_profile {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	uint64_t format;
	uint64_t seed;
	uint32_t state;
	uint32_t mode; /* enum mrc_profile_mode */
	uint32_t count;
	uint32_t min_active;
	uint32_t events; /* enum mrc_ev_event_mask */
	struct mrcnl_fields fields;
	uint32_t size;
	uint32_t users;
};

struct mrcnl_ev {
	uint8_t value[MRCNL_EV_SIZE];
	uint32_t plane;
	bool denied;
	bool provisional;
};

struct mrcnl_ev_info {
	struct mrcnl_ev ev;
	struct mrcnl_bytes expanded; /* empty while the profile is offline */
	uint32_t entropy;
	uint32_t bad_qps;
};

struct mrcnl_cc {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	uint32_t state;
	uint32_t algorithm; /* enum mrc_cc_kind */
	uint64_t base_rtt;
	uint64_t target_delay;
	uint64_t qa_threshold;
	uint64_t adjust_period;
	uint32_t max_cwnd;
	uint32_t adjust_bytes;
	uint32_t fi;
	uint32_t eta;
	uint32_t fi_scale;
	uint32_t gamma;
	uint32_t max_md_jump;
	uint32_t qa_gate;
	uint32_t disable_qa;
	uint32_t users;
};

struct mrcnl_patch {
	uint32_t from; /* enum mrc_patch_from */
	uint32_t shift;
	uint32_t width;
	uint32_t offset;
	int32_t add;
};

struct mrcnl_patches {
	uint32_t count;
	struct mrcnl_patch items[MRCNL_MAX_PATCHES];
};

struct mrcnl_prefix {
	struct in6_addr address;
	uint32_t length; /* of the IPv6 form */
};

struct mrcnl_route {
	char dev[MRCNL_NAME_SIZE];
	struct mrcnl_prefix prefix;
	uint64_t profile;
	uint64_t cc;
	struct mrcnl_bytes tmpl; /* empty for none */
	struct mrcnl_patches patches;
	struct in6_addr source;
};

struct mrcnl_qp {
	char dev[MRCNL_NAME_SIZE];
	uint32_t qpn;
	uint32_t type; /* enum mrc_qp_kind */
	uint32_t state; /* enum mrc_qp_phase */
	uint32_t remote_qpn;
	struct in6_addr local;
	struct in6_addr remote;
	uint64_t profile;
	uint64_t cc;
	uint64_t rx_packets;
	uint64_t rx_bytes;
	uint64_t tx_packets;
	uint64_t tx_bytes;
	uint64_t tx_resent;
	uint64_t rtt;
	uint64_t base_rtt;
	uint32_t cwnd;
	uint32_t inflight;
	uint32_t mpr;
	uint32_t active_evs;
	uint32_t bad_evs;
	uint32_t planes;
};

struct mrcnl_qp_ev {
	uint32_t plane;
	uint32_t index;
	uint32_t entropy;
	uint32_t state; /* enum mrc_path_state */
	uint32_t active;
};

/* A @source, @dscp or @path of zeros leaves the choice to the device. */
struct mrcnl_probe {
	uint64_t cookie;
	struct in6_addr source;
	struct in6_addr peer;
	uint32_t plane;
	uint32_t entropy;
	uint32_t dscp;
	struct mrcnl_bytes path;
};

struct mrcnl_answer {
	char dev[MRCNL_NAME_SIZE];
	uint64_t cookie;
	uint64_t rtt;
	uint64_t service_time;
	uint32_t plane;
};

struct mrcnl_ev_event {
	char dev[MRCNL_NAME_SIZE];
	char reason[MRCNL_NAME_SIZE];
	struct in6_addr peer;
	uint64_t profile;
	uint32_t qpn;
	uint32_t plane;
	uint32_t state; /* enum mrc_path_state */
	uint32_t whole_plane;
	uint32_t entropy;
	uint32_t dropped;
	struct mrcnl_bytes value; /* empty with the default profile and for a whole plane */
};

struct mrcnl_event {
	uint32_t command;
	union {
		struct mrcnl_answer answer; /* MRC_CMD_PROBE_NTF */
		struct mrcnl_ev_event ev; /* MRC_CMD_EV_NTF */
		struct mrcnl_plane plane; /* MRC_CMD_PLANE_NTF and MRC_CMD_PLANE_DEL_NTF */
	};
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
int mrcnl_list_formats(struct mrcnl *nl, const char *dev, struct mrcnl_format **formats);
int mrcnl_list_profiles(struct mrcnl *nl, const char *dev, struct mrcnl_profile **profiles);
int mrcnl_list_ccs(struct mrcnl *nl, const char *dev, struct mrcnl_cc **ccs);
int mrcnl_list_routes(struct mrcnl *nl, const char *dev, struct mrcnl_route **routes);
int mrcnl_list_qps(struct mrcnl *nl, const char *dev, struct mrcnl_qp **qps);
/* Likewise, but @dev is needed. */
int mrcnl_list_evs(struct mrcnl *nl, const char *dev, uint64_t profile, struct mrcnl_ev_info **evs);
int mrcnl_list_qp_evs(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp_ev **evs);

int mrcnl_get_dev(struct mrcnl *nl, const char *dev, struct mrcnl_dev *result);
/* These fail with -ENOENT if the device has no such thing. */
int mrcnl_get_plane(struct mrcnl *nl, const char *dev, uint32_t number, struct mrcnl_plane *plane);
int mrcnl_get_format(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_format *format);
int mrcnl_get_profile(struct mrcnl *nl, const char *dev, uint64_t id,
		      struct mrcnl_profile *profile);
int mrcnl_get_cc(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_cc *cc);
int mrcnl_get_qp(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp *qp);
/* The route that a new QP to @peer would take. */
int mrcnl_get_route(struct mrcnl *nl, const char *dev, const struct in6_addr *peer,
		    struct mrcnl_route *route);
/* Its SRv6 path for an EV, which is empty without SRv6. */
int mrcnl_get_path(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, uint32_t plane,
		   uint32_t entropy, struct mrcnl_bytes *path);

struct mrcnl_egress {
	char netdev[MRCNL_NAME_SIZE]; /* empty if the host's routes give the plane none */
	struct mrcnl_bytes path;
};

/* How its packets from @source would leave by @plane. */
int mrcnl_get_egress(struct mrcnl *nl, const char *dev, const struct in6_addr *source,
		     const struct in6_addr *peer, uint32_t plane, struct mrcnl_egress *egress);

int mrcnl_set_dev(struct mrcnl *nl, const char *dev, const struct mrcnl_setting *settings,
		  size_t count);
int mrcnl_add_plane(struct mrcnl *nl, const char *dev, uint32_t number, const char *netdev);
int mrcnl_del_plane(struct mrcnl *nl, const char *dev, uint32_t number);
int mrcnl_deny_plane(struct mrcnl *nl, const char *dev, uint32_t number, bool denied);
/* Neither replaces nor lifts a denial that the function above made. */
int mrcnl_deny_plane_provisionally(struct mrcnl *nl, const char *dev, uint32_t number, bool denied);

/*
 * These create or change the object with the structure's id or prefix. They set
 * the members in @attrs, but never dev, size or users, and keep the others.
 */
int mrcnl_set_format(struct mrcnl *nl, const char *dev, const struct mrcnl_format *format,
		     uint32_t attrs);
/* @evs is NULL, or has @profile->count entries. */
int mrcnl_set_profile(struct mrcnl *nl, const char *dev, const struct mrcnl_profile *profile,
		      uint32_t attrs, const struct mrcnl_ev *evs);
int mrcnl_set_cc(struct mrcnl *nl, const char *dev, const struct mrcnl_cc *cc, uint32_t attrs);
int mrcnl_set_route(struct mrcnl *nl, const char *dev, const struct mrcnl_route *route,
		    uint32_t attrs);

int mrcnl_del_format(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_del_profile(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_del_cc(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_del_route(struct mrcnl *nl, const char *dev, const struct mrcnl_prefix *prefix);

/* Denies or allows every copy of each of @evs, as its member says; all or none. */
int mrcnl_deny_evs(struct mrcnl *nl, const char *dev, uint64_t profile, const struct mrcnl_ev *evs,
		   size_t count);
/* Replaces the first copy, or all, of each of @old_evs in turn; all or none. */
int mrcnl_replace_evs(struct mrcnl *nl, const char *dev, uint64_t profile,
		      const struct mrcnl_ev *old_evs, const struct mrcnl_ev *new_evs, size_t count,
		      bool all_copies);

/* Does not wait: subscribe to MRC_MCGRP_PROBES first. -ENETUNREACH if the plane has no route. */
int mrcnl_send_probe(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *probe);
/* Likewise, but it tells the peer that @planes are those that work. */
int mrcnl_send_port_status(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *probe,
			   uint32_t planes);

/*
 * Joins MRC_MCGRP_EVENTS or MRC_MCGRP_PROBES, for all devices. Returns a
 * descriptor to poll, which is the same for both and belongs to the handle.
 */
int mrcnl_subscribe(struct mrcnl *nl, const char *group);
/*
 * As that for MRC_MCGRP_EVENTS, but the kernel passes on only the EV events of
 * @dev that have a value or tell of dropped ones. The handle gets no others.
 */
int mrcnl_subscribe_evs(struct mrcnl *nl, const char *dev);
/* Does not wait. Returns 1, or 0 if there is none; -ENOBUFS, once, after some were lost. */
int mrcnl_next_event(struct mrcnl *nl, struct mrcnl_event *event);

#ifdef __cplusplus
}
#endif

#endif /* MRCNL_H */
