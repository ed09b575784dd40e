/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

#define MRCNL_NAME_SIZE 64
#define MRCNL_EV_SIZE 32
#define MRCNL_RATIO_ONE 65536
#define MRCNL_MAX_PLANES 16
#define MRCNL_MAX_FIELDS 16
#define MRCNL_MAX_PATCHES 16
#define MRCNL_MAX_EVS 4096
#define MRCNL_MAX_PLANE_EVS 1024
#define MRCNL_MAX_PROFILES 256
#define MRCNL_MAX_ROUTES 4096
#define MRCNL_MAX_PROBE_SIZE 4352

struct mrcnl_bytes {
	uint32_t length;
	uint8_t bytes[MRCNL_EV_SIZE];
};

struct mrcnl_dev {
	char dev[MRCNL_NAME_SIZE];
	char netdev[MRCNL_NAME_SIZE];
	uint32_t ifindex;
	uint32_t state; /* enum mrc_link_state */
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
	uint32_t own_netdev;
	uint32_t absent;
};

struct mrcnl_plane {
	char dev[MRCNL_NAME_SIZE];
	uint32_t number;
	char netdev[MRCNL_NAME_SIZE];
	uint32_t ifindex;
	uint32_t state; /* enum mrc_link_state */
	uint32_t mtu;
	uint32_t speed;
	uint64_t tx_packets;
	uint64_t tx_bytes;
	uint64_t rx_packets;
	uint64_t rx_bytes;
	uint32_t denied;
	uint32_t provisional;
	uint32_t absent;
	bool wait;
};

struct mrcnl_counter {
	char name[MRCNL_NAME_SIZE];
	uint64_t value;
};

struct mrcnl_stats {
	char dev[MRCNL_NAME_SIZE];
	struct mrcnl_counter counter;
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
	struct mrcnl_field items[16];
};

struct mrcnl_ev {
	uint32_t plane;
	uint8_t value[MRCNL_EV_SIZE];
	bool denied;
	bool provisional;
};

struct mrcnl_profile {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	uint32_t state; /* enum mrc_profile_state */
	uint32_t mode; /* enum mrc_profile_mode */
	uint64_t format;
	uint32_t count;
	uint32_t min_active;
	uint64_t seed;
	uint32_t events; /* enum mrc_ev_event_mask */
	struct mrcnl_fields fields;
	bool all_copies;
	uint32_t size;
	uint32_t users;
};

struct mrcnl_ev_info {
	char dev[MRCNL_NAME_SIZE];
	uint64_t profile;
	struct mrcnl_ev ev;
	struct mrcnl_bytes expanded;
	uint32_t entropy;
	uint32_t bad_qps;
};

struct mrcnl_cc {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	uint32_t state; /* enum mrc_profile_state */
	uint32_t algorithm; /* enum mrc_cc_kind */
	uint64_t base_rtt;
	uint32_t max_cwnd;
	uint64_t target_delay;
	uint64_t qa_threshold;
	uint64_t adjust_period;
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
	struct mrcnl_patch items[16];
};

struct mrcnl_route {
	char dev[MRCNL_NAME_SIZE];
	struct in6_addr prefix;
	uint32_t prefix_length;
	uint64_t profile;
	uint64_t cc;
	struct mrcnl_bytes tmpl;
	struct mrcnl_patches patches;
	struct in6_addr source;
	struct in6_addr peer;
};

struct mrcnl_qp {
	char dev[MRCNL_NAME_SIZE];
	uint32_t qpn;
	uint32_t type; /* enum mrc_qp_kind */
	uint32_t state; /* enum mrc_qp_phase */
	struct in6_addr local;
	struct in6_addr remote;
	uint32_t remote_qpn;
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
	struct mrcnl_bytes plane_bad_evs;
};

struct mrcnl_qp_ev {
	char dev[MRCNL_NAME_SIZE];
	uint32_t qpn;
	uint32_t plane;
	uint32_t index;
	uint32_t entropy;
	uint32_t state; /* enum mrc_path_state */
	uint32_t active;
};

struct mrcnl_probe {
	char dev[MRCNL_NAME_SIZE];
	uint64_t cookie;
	struct in6_addr source;
	struct in6_addr peer;
	uint32_t plane;
	uint32_t entropy;
	uint32_t dscp;
	struct mrcnl_bytes path;
	uint64_t rtt;
	uint64_t service_time;
	uint32_t port_status;
	char netdev[MRCNL_NAME_SIZE];
	uint32_t size;
	uint32_t answer_plane;
	bool answer_by_arrival;
};

struct mrcnl_ev_event {
	char dev[MRCNL_NAME_SIZE];
	uint32_t qpn;
	struct in6_addr peer;
	uint64_t profile;
	uint32_t plane;
	uint32_t state; /* enum mrc_path_state */
	char reason[MRCNL_NAME_SIZE];
	uint32_t whole_plane;
	uint32_t entropy;
	struct mrcnl_bytes value;
	uint32_t dropped;
};

struct mrcnl_path_mtu {
	char dev[MRCNL_NAME_SIZE];
	struct in6_addr peer;
	uint32_t plane;
	uint32_t state; /* enum mrc_path_state */
	uint32_t needed;
	uint32_t mtu;
	uint32_t own_port;
};

struct mrcnl_peer {
	char dev[MRCNL_NAME_SIZE];
	struct in6_addr source;
	struct in6_addr peer;
	uint32_t always;
	uint32_t qps;
	uint32_t hello; /* enum mrc_hello_state */
	uint32_t peer_planes;
	uint32_t plane;
	uint32_t state; /* enum mrc_link_state */
	struct in6_addr local;
	struct in6_addr remote;
	char netdev[MRCNL_NAME_SIZE];
	uint32_t peer_plane;
	uint32_t arrival_plane;
};

struct mrcnl_tally {
	char dev[MRCNL_NAME_SIZE];
	uint64_t id;
	struct in6_addr peer;
	uint32_t plane;
	uint64_t sent;
	uint64_t resent;
	uint64_t marked;
	uint64_t trimmed;
	uint64_t rtt_sum;
	uint64_t rtt_samples;
};

struct mrcnl_event {
	uint32_t command;
	union {
		struct mrcnl_probe probe;
		struct mrcnl_ev_event ev_event;
		struct mrcnl_plane plane;
		struct mrcnl_path_mtu path_mtu;
	};
};

int mrcnl_get_dev(struct mrcnl *nl, const char *dev, struct mrcnl_dev *result);
int mrcnl_list_devs(struct mrcnl *nl, const char *dev, struct mrcnl_dev **result);
int mrcnl_set_dev(struct mrcnl *nl, const char *dev, const struct mrcnl_dev *item, uint32_t attrs);
int mrcnl_get_plane(struct mrcnl *nl, const char *dev, uint32_t number, struct mrcnl_plane *result);
int mrcnl_list_planes(struct mrcnl *nl, const char *dev, struct mrcnl_plane **result);
int mrcnl_add_plane(struct mrcnl *nl, const char *dev, uint32_t number, const char *netdev, bool wait);
int mrcnl_del_plane(struct mrcnl *nl, const char *dev, uint32_t number);
int mrcnl_list_stats(struct mrcnl *nl, const char *dev, struct mrcnl_stats **result);
int mrcnl_deny_plane(struct mrcnl *nl, const char *dev, uint32_t number, uint32_t denied, uint32_t provisional);
int mrcnl_get_format(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_format *result);
int mrcnl_list_formats(struct mrcnl *nl, const char *dev, struct mrcnl_format **result);
int mrcnl_set_format(struct mrcnl *nl, const char *dev, const struct mrcnl_format *item, uint32_t attrs);
int mrcnl_del_format(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_get_profile(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_profile *result);
int mrcnl_list_profiles(struct mrcnl *nl, const char *dev, struct mrcnl_profile **result);
int mrcnl_set_profile(struct mrcnl *nl, const char *dev, const struct mrcnl_profile *item, uint32_t attrs, const struct mrcnl_ev *ev, size_t ev_count);
int mrcnl_del_profile(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_list_evs(struct mrcnl *nl, const char *dev, uint64_t profile, struct mrcnl_ev_info **result);
int mrcnl_deny_evs(struct mrcnl *nl, const char *dev, uint64_t id, const struct mrcnl_ev *ev, size_t ev_count);
int mrcnl_replace_evs(struct mrcnl *nl, const char *dev, uint64_t id, const struct mrcnl_ev *ev, size_t ev_count, const struct mrcnl_ev *new_ev, size_t new_ev_count, bool all_copies);
int mrcnl_get_cc(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_cc *result);
int mrcnl_list_ccs(struct mrcnl *nl, const char *dev, struct mrcnl_cc **result);
int mrcnl_set_cc(struct mrcnl *nl, const char *dev, const struct mrcnl_cc *item, uint32_t attrs);
int mrcnl_del_cc(struct mrcnl *nl, const char *dev, uint64_t id);
int mrcnl_get_route(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, struct mrcnl_route *result);
int mrcnl_list_routes(struct mrcnl *nl, const char *dev, struct mrcnl_route **result);
int mrcnl_set_route(struct mrcnl *nl, const char *dev, const struct mrcnl_route *item, uint32_t attrs);
int mrcnl_del_route(struct mrcnl *nl, const char *dev, const struct in6_addr *prefix, uint32_t prefix_length);
int mrcnl_get_path(struct mrcnl *nl, const char *dev, const struct in6_addr *peer, uint32_t plane, uint32_t entropy, const struct in6_addr *source, struct mrcnl_probe *result);
int mrcnl_get_qp(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp *result);
int mrcnl_list_qps(struct mrcnl *nl, const char *dev, struct mrcnl_qp **result);
int mrcnl_list_qp_evs(struct mrcnl *nl, const char *dev, uint32_t qpn, struct mrcnl_qp_ev **result);
int mrcnl_send_probe(struct mrcnl *nl, const char *dev, const struct mrcnl_probe *item, uint32_t attrs);
int mrcnl_list_path_mtus(struct mrcnl *nl, const char *dev, struct mrcnl_path_mtu **result);
int mrcnl_list_peers(struct mrcnl *nl, const char *dev, struct mrcnl_peer **result);
int mrcnl_greet_peer(struct mrcnl *nl, const char *dev, const struct in6_addr *source, const struct in6_addr *peer, uint32_t always);
int mrcnl_list_plane_tallies(struct mrcnl *nl, const char *dev, struct mrcnl_tally **result);
int mrcnl_list_peer_tallies(struct mrcnl *nl, const char *dev, struct mrcnl_tally **result);
int mrcnl_check_netdev(struct mrcnl *nl, const char *dev, const char *netdev);
