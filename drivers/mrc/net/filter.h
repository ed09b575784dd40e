/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The host's firewall and IPsec policy. Except where noted, call with bottom halves off. */
#ifndef MRC_NET_FILTER_H
#define MRC_NET_FILTER_H

#include "fib.h"

/* Room for ESP in tunnel mode inside UDP, with a cipher block of padding and a 32-byte ICV. */
#define MRC_ESP_OVERHEAD 128

/* Under the RTNL, while the port has its netdev. */
int mrc_filter_attach(struct mrc_port *port);
void mrc_filter_detach(struct mrc_port *port);

/* The most that IPsec might add to a packet of @port. It may be called anywhere. */
u32 mrc_filter_overhead(const struct mrc_port *port);

/* In between these, which sleep, @work is scheduled when an IPsec policy comes or goes. */
void mrc_filter_watch_policies(struct work_struct *work);
void mrc_filter_unwatch_policies(void);

/* Whether a policy asks for IPsec between @ends, whose route is @dst. */
bool mrc_filter_protects(const struct mrc_port *port, struct dst_entry *dst,
			 const struct mrc_ends *ends);

/* Whether IPsec protects packets between @ends but not between @others, whose route is @dst. */
bool mrc_filter_would_expose(const struct mrc_port *port, struct dst_entry *dst,
			     const struct mrc_ends *ends, const struct mrc_ends *others);

/* Whether the host has any rule that could apply to @skb. */
bool mrc_filter_sees_input(struct net *net, struct sk_buff *skb);
bool mrc_filter_sees_output(struct net *net, const struct sk_buff *skb);

/*
 * For an untagged packet that is not MRC's. If the way back to its sender is by the port's
 * mrc netdev, then any plane is on that way, and rp_filter is kept from dropping it.
 */
void mrc_filter_admit_ordinary(const struct mrc_plane *plane, struct sk_buff *skb);

/* Readies a claimed packet for the IP layer, and returns the ingress hook's verdict. */
unsigned int mrc_filter_pass_up(struct mrc_plane *plane, struct mrc_arrival *arrival, bool tagged);

/*
 * Sends a packet through the IP layer. Consumes @skb, and returns 0,
 * -EPERM for the firewall, -ENOKEY for IPsec, -EMSGSIZE or -ENOBUFS.
 */
int mrc_filter_send(const struct mrc_port *port, struct dst_entry *dst, struct sk_buff *skb);

/*
 * The IP layer cannot add our SRv6 header, so this only asks its rules. Returns 0
 * if the caller is to send @skb. Otherwise it has been consumed, and the error is
 * one of the above.
 */
int mrc_filter_check_srv6(const struct mrc_port *port, struct dst_entry *dst, struct sk_buff *skb);

#endif /* MRC_NET_FILTER_H */
