/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

extern const struct mrc_nl_object mrc_nl_dev_object;
extern const struct mrc_nl_object mrc_nl_plane_object;
extern const struct mrc_nl_object mrc_nl_stats_object;
extern const struct mrc_nl_object mrc_nl_format_object;
extern const struct mrc_nl_object mrc_nl_profile_object;
extern const struct mrc_nl_object mrc_nl_cc_object;
extern const struct mrc_nl_object mrc_nl_route_object;
extern const struct mrc_nl_object mrc_nl_qp_object;
extern const struct mrc_nl_object mrc_nl_path_mtu_object;
extern const struct mrc_nl_object mrc_nl_peer_object;
extern const struct mrc_nl_object mrc_nl_plane_tally_object;
extern const struct mrc_nl_object mrc_nl_peer_tally_object;

int mrc_nl_put_dev_settings(struct sk_buff *skb, const struct mrc_wire_settings *item);
int mrc_nl_get_dev_settings(struct nlattr **attrs, struct mrc_wire_settings *item, struct netlink_ext_ack *extack);
void mrc_nl_set_dev_defaults(struct mrc_wire_settings *item);
int mrc_nl_put_format_settings(struct sk_buff *skb, const struct mrc_format_attr *item);
int mrc_nl_get_format_settings(struct nlattr **attrs, struct mrc_format_attr *item, struct netlink_ext_ack *extack);
void mrc_nl_set_format_defaults(struct mrc_format_attr *item);
int mrc_nl_put_field_settings(struct sk_buff *skb, const struct mrc_ev_field *item);
int mrc_nl_get_field_settings(struct nlattr **attrs, struct mrc_ev_field *item, struct netlink_ext_ack *extack);
int mrc_nl_put_profile_settings(struct sk_buff *skb, const struct mrc_ev_profile_attr *item);
int mrc_nl_get_profile_settings(struct nlattr **attrs, struct mrc_ev_profile_attr *item, struct netlink_ext_ack *extack);
void mrc_nl_set_profile_defaults(struct mrc_ev_profile_attr *item);
int mrc_nl_put_cc_settings(struct sk_buff *skb, const struct mrc_cc_attr *item);
int mrc_nl_get_cc_settings(struct nlattr **attrs, struct mrc_cc_attr *item, struct netlink_ext_ack *extack);
void mrc_nl_set_cc_defaults(struct mrc_cc_attr *item);
int mrc_nl_put_patch_settings(struct sk_buff *skb, const struct mrc_patch *item);
int mrc_nl_get_patch_settings(struct nlattr **attrs, struct mrc_patch *item, struct netlink_ext_ack *extack);
int mrc_nl_put_route_settings(struct sk_buff *skb, const struct mrc_route_attr *item);
int mrc_nl_get_route_settings(struct nlattr **attrs, struct mrc_route_attr *item, struct netlink_ext_ack *extack);
