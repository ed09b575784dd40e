// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives the host's firewall and IPsec policy the last word on MRC's packets.
 *
 * On a host with no rules, packets go straight between a plane and the NIC. As soon
 * as the namespace has a netfilter hook or an IPsec policy on their way, they go
 * through the IP layer like any UDP datagram, and a hook at the very end of the input
 * chains takes them out. Packets that were decrypted, or that came by a VLAN above a
 * plane, always arrive there.
 *
 * They are marked as untracked, since every EV would be a connection of its own.
 * Under SRv6 the IP layer's chains see the inner packet.
 */

#include <linux/etherdevice.h>
#include <linux/inetdevice.h>
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/netfilter_ipv4.h>
#include <linux/rtnetlink.h>
#include <linux/udp.h>
#include <net/l3mdev.h>
#include <net/xfrm.h>

#include "filter.h"

static bool is_ipv4(const struct sk_buff *skb)
{
	return skb->protocol == htons(ETH_P_IP);
}

static bool has_ipsec_policy(const struct net *net, int dir)
{
#ifdef CONFIG_XFRM
	return READ_ONCE(net->xfrm.policy_count[dir]) ||
	       READ_ONCE(net->xfrm.policy_default[dir]) != XFRM_USERPOLICY_ACCEPT;
#else
	return false;
#endif
}

static const struct nf_hook_entries *hooks_at(const struct net *net, const struct sk_buff *skb,
					      enum nf_inet_hooks place)
{
	return is_ipv4(skb) ? rcu_dereference(net->nf.hooks_ipv4[place]) :
			      rcu_dereference(net->nf.hooks_ipv6[place]);
}

static void untrack_packet(struct sk_buff *skb)
{
	nf_reset_ct(skb);
	skb_set_nfct(skb, IP_CT_UNTRACKED);
}

/* Receiving */

/* The plane that the netdev @ifindex is, or else is stacked on. */
static struct mrc_plane *arrival_plane(const struct mrc_port *port, struct net *net, int ifindex)
{
	struct net_device *netdev = dev_get_by_index_rcu(net, ifindex);
	struct mrc_plane *plane = mrc_port_plane_of(port, netdev);
	u8 number;

	if (plane || !netdev)
		return plane;
	mrc_for_each_plane(number) {
		plane = mrc_port_plane(port, number);
		if (plane && mrc_plane_is_under(plane, netdev))
			return plane;
	}
	return NULL;
}

/* No priority is certain to be the last, so any hooks after the port's are run from it. */
static bool passes_later_hooks(struct mrc_port *port, struct sk_buff *skb,
			       const struct nf_hook_state *state)
{
	const struct nf_hook_entries *entries = hooks_at(state->net, skb, NF_INET_LOCAL_IN);
	struct nf_hook_state later = *state;
	unsigned int i;

	for (i = 0; entries && i < entries->num_hook_entries; i++)
		if (entries->hooks[i].priv == port)
			return nf_hook_slow(skb, &later, entries, i + 1) == 1;

	/* The port is being detached. */
	kfree_skb(skb);
	return false;
}

static bool passes_ipsec(struct sk_buff *skb)
{
	return is_ipv4(skb) ? xfrm4_policy_check(NULL, XFRM_POLICY_IN, skb) :
			      xfrm6_policy_check(NULL, XFRM_POLICY_IN, skb);
}

/*
 * IPv6 says of a local socket's packet that it came by the netdev of its destination.
 * A VRF is its sockets' loopback, and gives their packets its own MAC address.
 */
static bool is_looped_back(const struct sk_buff *skb)
{
	return (skb->dev->flags & IFF_LOOPBACK) ||
	       (netif_is_l3_master(skb->dev) && skb_mac_header_was_set(skb) &&
		ether_addr_equal(eth_hdr(skb)->h_source, skb->dev->dev_addr));
}

static unsigned int input_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	/* Inside a VRF, skb->dev is by now the VRF. */
	int ifindex = is_ipv4(skb) ? IPCB(skb)->iif : IP6CB(skb)->iif;
	struct mrc_arrival arrival __uninitialized;
	struct mrc_port *port = priv;
	struct mrc_plane *plane;
	bool allowed;

	if (skb->pkt_type != PACKET_HOST || is_looped_back(skb) ||
	    !mrc_port_claims(port, skb, &arrival) || arrival.frame.ip_offset)
		return NF_ACCEPT;
	plane = arrival_plane(port, state->net, ifindex);
	if (!plane)
		return NF_ACCEPT;

	/* Decryption takes the mark off. Conntrack keeps an entry only in a later hook. */
	untrack_packet(skb);
	if (!passes_later_hooks(port, skb, state))
		return NF_STOLEN;
	allowed = passes_ipsec(skb);

	/* Either of those may have moved or changed the headers. */
	if (!mrc_port_claims(port, skb, &arrival) || arrival.frame.ip_offset)
		return NF_DROP;

	/* A packet that was queued to user space comes back in process context. */
	local_bh_disable();
	if (allowed) {
		mrc_plane_receive(plane, ifindex, &arrival);
	} else {
		arrival.plane = plane->number;
		port->ops->unprotected(port, &arrival);
	}
	local_bh_enable();
	return allowed ? NF_STOLEN : NF_DROP;
}

int mrc_filter_attach(struct mrc_port *port)
{
	static const u8 families[] = { NFPROTO_IPV4, NFPROTO_IPV6 };
	unsigned int i;
	int err;

	ASSERT_RTNL();

	for (i = 0; i < ARRAY_SIZE(families); i++)
		port->input_hooks[i] = (struct nf_hook_ops){
			.hook = input_hook,
			.priv = port,
			.pf = families[i],
			.hooknum = NF_INET_LOCAL_IN,
			/* Conntrack confirms a new entry just after this, in either family. */
			.priority = INT_MAX - 2,
		};
	err = nf_register_net_hooks(port->net, port->input_hooks, ARRAY_SIZE(families));
	if (err)
		synchronize_net();
	return err;
}

void mrc_filter_detach(struct mrc_port *port)
{
	ASSERT_RTNL();

	nf_unregister_net_hooks(port->net, port->input_hooks, ARRAY_SIZE(port->input_hooks));
	synchronize_net();
}

bool mrc_filter_sees_input(struct net *net, struct sk_buff *skb)
{
	const struct nf_hook_entries *input = hooks_at(net, skb, NF_INET_LOCAL_IN);
	unsigned int i;

	for (i = 0; input && i < input->num_hook_entries; i++)
		if (input->hooks[i].hook != input_hook)
			return true;
	return hooks_at(net, skb, NF_INET_PRE_ROUTING) || has_ipsec_policy(net, XFRM_POLICY_IN) ||
	       secpath_exists(skb);
}

/*
 * Packets come by every plane, and rp_filter allows only the best route's. It does not
 * apply without a firewall, and must not begin to with one, so the route is given here.
 */
static void route_to_self(struct sk_buff *skb)
{
	struct flowi4 flow = {
		.flowi4_oif = l3mdev_master_ifindex_rcu(skb->dev),
		.daddr = ip_hdr(skb)->daddr,
	};
	struct rtable *rt = __ip_route_output_key(dev_net(skb->dev), &flow);

	if (IS_ERR(rt))
		return;
	if (rt->rt_type != RTN_LOCAL) {
		ip_rt_put(rt);
		return;
	}
	skb_dst_drop(skb);
	skb_dst_set(skb, &rt->dst);
}

/* Loose rp_filter is strict on a netdev that has no address. */
static bool wants_best_route_back(const struct net_device *netdev)
{
	struct in_device *ipv4 = __in_dev_get_rcu(netdev);
	int mode = ipv4 ? IN_DEV_RPFILTER(ipv4) : 0;

	return mode == 1 || (mode && !rcu_access_pointer(ipv4->ifa_list));
}

void mrc_filter_admit_ordinary(const struct mrc_plane *plane, struct sk_buff *skb)
{
	const struct net_device *netdev = READ_ONCE(plane->port->netdev);
	const struct iphdr *header;
	struct in6_addr daddr;

	if (!is_ipv4(skb) || !netdev || !mrc_netdev_is_ours(netdev) ||
	    !wants_best_route_back(plane->netdev) || skb_shared(skb) ||
	    !pskb_may_pull(skb, sizeof(*header)))
		return;
	header = ip_hdr(skb);
	ipv6_addr_set_v4mapped(header->daddr, &daddr);
	if (mrc_port_has_address(plane->port, &daddr) &&
	    mrc_fib_leads_back_by(netdev, header->saddr, header->daddr))
		route_to_self(skb);
}

unsigned int mrc_filter_pass_up(struct mrc_plane *plane, struct mrc_arrival *arrival, bool tagged)
{
	struct sk_buff *skb = arrival->skb;

	/* A hook cannot put a copy in its place, and only a packet generator shares its buffers. */
	if (skb_shared(skb))
		return NF_ACCEPT;

	if (arrival->frame.ip_offset) {
		memset(IP6CB(skb), 0, sizeof(*IP6CB(skb)));
		if (!passes_ipsec(skb)) {
			plane->port->ops->unprotected(plane->port, arrival);
			return NF_DROP;
		}
	}
	if (mrc_frame_normalize(&arrival->frame, skb))
		return NF_DROP;
	untrack_packet(skb);
	/* The VLAN device may be in another namespace. */
	if (is_ipv4(skb) && !tagged)
		route_to_self(skb);
	return NF_ACCEPT;
}

/* Sending */

/*
 * AppArmor has a postrouting hook in every namespace, which passes all packets that
 * have no socket. It is known by its priority, and from a chain by having no data.
 */
static bool is_apparmor_alone(const struct nf_hook_entries *postrouting)
{
	return postrouting->num_hook_entries == 1 && !postrouting->hooks[0].priv &&
	       READ_ONCE(nf_hook_entries_get_hook_ops(postrouting)[0])->priority ==
		       NF_IP_PRI_SELINUX_FIRST;
}

bool mrc_filter_sees_output(struct net *net, const struct sk_buff *skb)
{
	const struct nf_hook_entries *postrouting = hooks_at(net, skb, NF_INET_POST_ROUTING);

	return hooks_at(net, skb, NF_INET_LOCAL_OUT) ||
	       (postrouting && !is_apparmor_alone(postrouting)) ||
	       has_ipsec_policy(net, XFRM_POLICY_OUT);
}

u32 mrc_filter_overhead(const struct mrc_port *port)
{
	const struct net *net;

	guard(rcu)();
	net = READ_ONCE(port->net);
	if (!net)
		return 0;
	if (has_ipsec_policy(net, XFRM_POLICY_OUT) || has_ipsec_policy(net, XFRM_POLICY_IN))
		return MRC_ESP_OVERHEAD;
	return 0;
}

#ifdef CONFIG_XFRM
/* Only key managers are told of new policies, so the driver is one that never has a key. */
static struct work_struct *policy_work;

static int policy_has_changed(struct xfrm_policy *policy, int dir, const struct km_event *event)
{
	if (mrc_net_has_a_plane(policy ? xp_net(policy) : event->net))
		schedule_work(policy_work);
	return 0;
}

static int acquire_no_key(struct xfrm_state *state, struct xfrm_tmpl *template,
			  struct xfrm_policy *policy)
{
	return -EOPNOTSUPP;
}

/* @dir keeps the error that the caller, or another manager, has put there. */
static struct xfrm_policy *compile_no_policy(struct sock *sk, int option, u8 *data, int length,
					     int *dir)
{
	return NULL;
}

static struct xfrm_mgr policy_watcher = {
	.notify_policy = policy_has_changed,
	.acquire = acquire_no_key,
	.compile_policy = compile_no_policy,
};
#endif

void mrc_filter_watch_policies(struct work_struct *work)
{
#ifdef CONFIG_XFRM
	policy_work = work;
	xfrm_register_km(&policy_watcher);
#endif
}

void mrc_filter_unwatch_policies(void)
{
#ifdef CONFIG_XFRM
	xfrm_unregister_km(&policy_watcher);
#endif
}

/*
 * Consumes @dst, and returns it, or the route through IPsec, or an error. Policies
 * can select by port, so the result is not kept. @udp is NULL for an SRv6 header.
 */
static struct dst_entry *apply_ipsec(struct dst_entry *dst, const struct in6_addr *saddr,
				     const struct in6_addr *daddr, const struct udphdr *udp)
{
	const struct net_device *netdev = READ_ONCE(dst->dev);
	struct flowi flow = {
		.flowi_oif = netdev->ifindex,
		.flowi_proto = udp ? IPPROTO_UDP : IPPROTO_IPV6,
	};
	union flowi_uli *ports;

	if (dst->ops->family == AF_INET) {
		flow.u.ip4.saddr = saddr->s6_addr32[3];
		flow.u.ip4.daddr = daddr->s6_addr32[3];
		ports = &flow.u.ip4.uli;
	} else {
		flow.u.ip6.saddr = *saddr;
		flow.u.ip6.daddr = *daddr;
		ports = &flow.u.ip6.uli;
	}
	if (udp) {
		ports->ports.sport = udp->source;
		ports->ports.dport = udp->dest;
	}
	return xfrm_lookup(dev_net(netdev), dst, &flow, NULL, 0);
}

/* Returns 0 if the flow may leave in clear, -EPERM if not at all, and otherwise -ENOKEY. */
static int check_clear(struct dst_entry *dst, const struct in6_addr *saddr,
		       const struct in6_addr *daddr, const struct udphdr *udp)
{
	struct dst_entry *result = apply_ipsec(dst_clone(dst), saddr, daddr, udp);

	if (IS_ERR(result))
		return PTR_ERR(result) == -EPERM ? -EPERM : -ENOKEY;
	dst_release(result);
	return result == dst ? 0 : -ENOKEY;
}

bool mrc_filter_protects(const struct mrc_port *port, struct dst_entry *dst,
			 const struct mrc_ends *ends)
{
	struct udphdr udp = { .dest = htons(READ_ONCE(port->udp_port)) };

	return check_clear(dst, &ends->saddr, &ends->daddr, &udp) == -ENOKEY;
}

bool mrc_filter_would_expose(const struct mrc_port *port, struct dst_entry *dst,
			     const struct mrc_ends *ends, const struct mrc_ends *others)
{
	struct udphdr udp = { .dest = htons(READ_ONCE(port->udp_port)) };

	return has_ipsec_policy(dev_net(READ_ONCE(dst->dev)), XFRM_POLICY_OUT) &&
	       check_clear(dst, &ends->saddr, &ends->daddr, &udp) &&
	       !mrc_filter_protects(port, dst, others);
}

/* A route by the port's mrc netdev stands for those by its planes. */
static bool is_by_a_plane(const struct mrc_port *port, const struct dst_entry *dst)
{
	const struct net_device *netdev = READ_ONCE(dst->dev);

	if (dst_xfrm(dst))
		return false;
	return mrc_port_plane_of(port, netdev) ||
	       (netdev == READ_ONCE(port->netdev) && mrc_netdev_is_ours(netdev));
}

/*
 * As ip_local_out(). But a chain that changes the mark or the DSCP has the packet
 * routed anew, which would put all packets on the best plane. So that is undone.
 */
static int local_out(const struct mrc_port *port, struct dst_entry *dst, struct sk_buff *skb)
{
	struct net *net = dev_net(READ_ONCE(dst->dev));
	int err;

	skb_dst_set(skb, dst_clone(dst));
	err = dst->ops->local_out(net, NULL, skb);
	if (err != 1)
		return err;
	if (skb_dst(skb) != dst && !dst_xfrm(dst) && is_by_a_plane(port, skb_dst(skb))) {
		skb_dst_drop(skb);
		skb_dst_set(skb, dst_clone(dst));
	}
	return dst_output(net, NULL, skb);
}

int mrc_filter_send(const struct mrc_port *port, struct dst_entry *dst, struct sk_buff *skb)
{
	struct in6_addr saddr, daddr;
	int err;

	if (is_ipv4(skb)) {
		ipv6_addr_set_v4mapped(ip_hdr(skb)->saddr, &saddr);
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &daddr);
	} else {
		saddr = ipv6_hdr(skb)->saddr;
		daddr = ipv6_hdr(skb)->daddr;
	}
	dst = apply_ipsec(dst_clone(dst), &saddr, &daddr, udp_hdr(skb));
	if (IS_ERR(dst)) {
		kfree_skb(skb);
		return -ENOKEY;
	}

	/* MRC's packets are never fragmented, and IP would only send an ICMP error to itself. */
	if (skb->len > dst_mtu(dst)) {
		dst_release(dst);
		kfree_skb(skb);
		return -EMSGSIZE;
	}
	untrack_packet(skb);
	err = local_out(port, dst, skb);
	dst_release(dst);
	if (err == -EPERM)
		return err;
	return net_xmit_eval(err) ? -ENOBUFS : 0;
}

/* A packet that a rule queues to user space would come back bare, so it is discarded then. */
static bool passes_chain(struct net *net, enum nf_inet_hooks place, struct net_device *netdev,
			 struct sk_buff *skb)
{
	return nf_hook(NFPROTO_IPV6, place, net, NULL, skb, NULL, netdev, dst_discard_out) == 1;
}

int mrc_filter_check_srv6(const struct mrc_port *port, struct dst_entry *dst, struct sk_buff *skb)
{
	unsigned int length = mrc_frame_srv6_length(skb);
	const struct ipv6hdr *outer = ipv6_hdr(skb), *inner = (const void *)outer + length;
	struct net_device *netdev = READ_ONCE(dst->dev);
	u8 header[MRC_MAX_SRV6_LEN] __uninitialized;
	struct net *net = dev_net(netdev);

	/* ESP would have to go inside the SRv6 header, which is already in place. */
	if (check_clear(dst, &inner->saddr, &inner->daddr, udp_hdr(skb)) ||
	    check_clear(dst, &outer->saddr, &outer->daddr, NULL)) {
		kfree_skb(skb);
		return -ENOKEY;
	}

	memcpy(header, outer, length);
	__skb_pull(skb, length);
	skb_reset_network_header(skb);
	IP6CB(skb)->nhoff = offsetof(struct ipv6hdr, nexthdr);
	skb_dst_set(skb, dst_clone(dst));
	untrack_packet(skb);
	if (!passes_chain(net, NF_INET_LOCAL_OUT, netdev, skb))
		return -EPERM;
	/* A new mark may have selected an IPsec policy, or a route through a tunnel. */
	if (dst_xfrm(skb_dst(skb)) || (skb->mark && !is_by_a_plane(port, skb_dst(skb)))) {
		kfree_skb(skb);
		return -EPERM;
	}
	skb->dev = netdev;
	if (!passes_chain(net, NF_INET_POST_ROUTING, netdev, skb))
		return -EPERM;

	skb_dst_drop(skb);
	if (skb_cow_head(skb, length)) {
		kfree_skb(skb);
		return -ENOBUFS;
	}
	memcpy(__skb_push(skb, length), header, length);
	skb_reset_network_header(skb);
	return 0;
}
