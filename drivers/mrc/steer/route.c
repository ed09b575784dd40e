// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which profiles and SRv6 template serve each destination prefix. */

#include <kunit/visibility.h>
#include <linux/rculist.h>
#include <linux/rtnetlink.h>

#include "state.h"
#include "steer.h"

static bool route_is_ipv4(const struct mrc_route_attr *attr)
{
	return ipv6_addr_v4mapped(&attr->prefix);
}

/* It runs when a QP connects and for endpoint operations, so a list will do. */
struct mrc_route *mrc_route_lookup(struct mrc_nic *nic, const struct in6_addr *peer)
{
	struct mrc_route *route, *best = NULL;

	list_for_each_entry_rcu(route, &nic->steer->routes, link,
				lockdep_is_held(&nic->steer->lock)) {
		const struct mrc_route_attr *attr = &route->attr;

		if (ipv6_prefix_equal(&attr->prefix, peer, attr->prefix_length) &&
		    route_is_ipv4(attr) == ipv6_addr_v4mapped(peer) &&
		    (!best || attr->prefix_length > best->attr.prefix_length))
			best = route;
	}
	return best;
}

void mrc_route_put(struct mrc_nic *nic, struct mrc_route *route)
{
	lockdep_assert_held(&nic->steer->lock);

	if (!route || --route->users)
		return;
	if (route->ev)
		route->ev->base.users--;
	if (route->cc)
		route->cc->base.users--;
	kfree_rcu(route, rcu);
}

const struct mrc_route_attr *mrc_route_attr(const struct mrc_route *route)
{
	static const struct mrc_route_attr default_route;

	return route ? &route->attr : &default_route;
}

u32 mrc_route_max_evs(struct mrc_nic *nic, const struct mrc_route *route)
{
	guard(mutex)(&nic->steer->lock);
	return route && route->ev ? route->ev->attr.count : 0;
}

struct mrc_ev_table *mrc_route_newer_evs(const struct mrc_route *route,
					 const struct mrc_ev_table *held)
{
	struct mrc_ev_table *table;

	/* A profile drops its reference only after it has published the next table. */
	do {
		table = mrc_route_ev_table(route);
		if (likely(table == held))
			return NULL;
	} while (!refcount_inc_not_zero(&table->refs));
	return table;
}

const struct mrc_cc_profile *mrc_route_newer_cc(const struct mrc_route *route, u64 *serial)
{
	const struct mrc_cc_version *cc = route->cc ? rcu_dereference(route->cc->version) : NULL;

	if (likely(!cc || cc->serial == *serial))
		return NULL;
	*serial = cc->serial;
	return &cc->profile;
}

/* The bytes of encapsulation on each packet. */
unsigned int mrc_route_overhead(const struct mrc_route *route)
{
	const struct mrc_ev_table *table;
	unsigned int bytes = 0;

	rcu_read_lock();
	table = mrc_route_ev_table(route);
	if (route && route->attr.has_template)
		bytes = mrc_template_bytes(&route->attr.tmpl);
	else if (table && table->srv6)
		bytes = table->expanded_bytes;
	rcu_read_unlock();

	if (!bytes)
		return 0;
	return bytes == MRC_EV_BYTES ? MRC_MAX_SRV6_LEN : sizeof(struct ipv6hdr);
}

/* As mrc_nic_srv6_path(), under RCU. A plane without an EV has no path either. */
unsigned int mrc_route_srv6_path(const struct mrc_route *route, const struct in6_addr *peer,
				 u8 plane, u32 entropy, u8 *path)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(route);
	const struct mrc_ev_entry *entry;

	if (likely(!table) || !plane || plane > MRC_MAX_PLANES)
		return 0;
	if (route->attr.has_template) {
		mrc_template_apply(&route->attr.tmpl, peer->s6_addr, plane, entropy, path);
		return mrc_template_bytes(&route->attr.tmpl);
	}

	entry = table->srv6 ? mrc_ev_table_srv6(table, plane, entropy) : NULL;
	if (!entry)
		return 0;
	memcpy(path, entry->expanded, MRC_EV_BYTES);
	return table->expanded_bytes;
}

unsigned int mrc_nic_srv6_path(struct mrc_nic *nic, const struct in6_addr *peer, u8 plane,
			       u32 entropy, u8 *path)
{
	guard(rcu)();
	return mrc_route_srv6_path(mrc_route_lookup(nic, peer), peer, plane, entropy, path);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_srv6_path);

static struct mrc_route *find_route(struct mrc_nic *nic, const struct in6_addr *prefix, u8 length)
{
	struct mrc_route *route;

	list_for_each_entry(route, &nic->steer->routes, link)
		if (route->attr.prefix_length == length &&
		    ipv6_addr_equal(&route->attr.prefix, prefix))
			return route;
	return NULL;
}

static struct mrc_profile *online_profile(struct list_head *list, u64 id, const char *kind,
					  struct netlink_ext_ack *extack)
{
	struct mrc_profile *profile = mrc_profile_find(list, id);

	if (!id || (profile && profile->online))
		return profile;
	NL_SET_ERR_MSG_FMT(extack, "%s profile %llu %s", kind, id,
			   profile ? "is not online" : "does not exist");
	return ERR_PTR(-EINVAL);
}

static const char *route_fault(const struct mrc_route *route)
{
	const struct mrc_format *format = route->ev ? route->ev->format : NULL;
	bool srv6 = format && format->attr.mode == MRC_FORMAT_SRV6;
	bool wide = format && mrc_ev_slots_width(&format->attr.slots) > 16;
	const struct mrc_route_attr *attr = &route->attr;
	struct in6_addr masked;

	if (attr->prefix_length > 128)
		return "the prefix is too long";
	ipv6_addr_prefix(&masked, &attr->prefix, attr->prefix_length);
	if (!ipv6_addr_equal(&masked, &attr->prefix))
		return "the prefix has bits set beyond its length";
	if (route_is_ipv4(attr) && (srv6 || wide || attr->has_template))
		return "SRv6 and EVs of more than 16 bits need an IPv6 prefix";
	if (!ipv6_addr_any(&attr->source) && !srv6 && !attr->has_template)
		return "an outer source address needs SRv6";
	if (!attr->has_template)
		return NULL;
	if (!route->ev || srv6 || wide)
		return "a template needs an EV profile that fills only the source port";
	return mrc_template_check(&attr->tmpl);
}

static int resolve_profiles(struct mrc_nic *nic, struct mrc_route *route,
			    struct netlink_ext_ack *extack)
{
	struct mrc_profile *ev, *cc;
	const char *fault;

	ev = online_profile(&nic->steer->ev_profiles, route->attr.ev_profile, "EV", extack);
	if (IS_ERR(ev))
		return PTR_ERR(ev);
	cc = online_profile(&nic->steer->cc_profiles, route->attr.cc_profile, "CC", extack);
	if (IS_ERR(cc))
		return PTR_ERR(cc);
	route->ev = ev ? container_of(ev, struct mrc_ev_profile, base) : NULL;
	route->cc = cc ? container_of(cc, struct mrc_cc_entry, base) : NULL;

	fault = route_fault(route);
	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}
	return 0;
}

/* Gives a new route its first user. */
static void hold_profiles(struct mrc_route *route)
{
	route->users = 1;
	if (route->ev)
		route->ev->base.users++;
	if (route->cc)
		route->cc->base.users++;
}

static struct mrc_route *create_unlisted(struct mrc_nic *nic, const struct mrc_route_attr *attr)
{
	struct mrc_route *route = kzalloc(sizeof(*route), GFP_KERNEL_ACCOUNT);

	if (!route)
		return ERR_PTR(-ENOMEM);
	route->attr = *attr;
	if (resolve_profiles(nic, route, NULL)) {
		kfree(route);
		return ERR_PTR(-EINVAL);
	}
	hold_profiles(route);
	return route;
}

struct mrc_route *mrc_choice_get(struct mrc_nic *nic, u64 ev_profile, u64 cc_profile)
{
	struct mrc_route_attr attr = { .ev_profile = ev_profile, .cc_profile = cc_profile };

	if (!ev_profile && !cc_profile)
		return NULL;
	guard(mutex)(&nic->steer->lock);
	return create_unlisted(nic, &attr);
}

void mrc_choice_put(struct mrc_nic *nic, struct mrc_route *choice)
{
	if (!choice)
		return;
	guard(mutex)(&nic->steer->lock);
	mrc_route_put(nic, choice);
}

/* A reference to the route to @peer, with the profiles of @choice in place of its own. */
struct mrc_route *mrc_route_get(struct mrc_nic *nic, const struct in6_addr *peer,
				const struct mrc_route *choice)
{
	struct mrc_route *listed = mrc_route_lookup(nic, peer);
	struct mrc_route wanted = {};

	lockdep_assert_held(&nic->steer->lock);

	if (!choice) {
		if (listed)
			listed->users++;
		return listed;
	}
	if (listed) {
		wanted.attr = listed->attr;
		wanted.ev = listed->ev;
	}
	wanted.attr.prefix = *peer;
	wanted.attr.prefix_length = 128;
	wanted.attr.cc_profile = choice->attr.cc_profile ?: wanted.attr.cc_profile;
	wanted.attr.ev_profile = choice->attr.ev_profile ?: wanted.attr.ev_profile;
	wanted.ev = choice->ev ?: wanted.ev;

	/* The route's encapsulation stays, as far as it suits the chosen EVs. */
	if (route_fault(&wanted))
		wanted.attr.has_template = false;
	if (route_fault(&wanted))
		wanted.attr.source = (struct in6_addr){};
	return create_unlisted(nic, &wanted.attr);
}

/* Programs take their MTU from the port, so that leaves room for any route's headers. */
static void update_overhead(struct mrc_nic *nic)
{
	const struct mrc_route *route;
	unsigned int overhead = 0;

	/* That keeps the list as it is. */
	ASSERT_RTNL();

	list_for_each_entry(route, &nic->steer->routes, link)
		overhead = max(overhead, mrc_route_overhead(route));
	WRITE_ONCE(nic->overhead, overhead);
	mrc_nic_fit_netdev(nic);
}

static int list_route(struct mrc_nic *nic, const struct mrc_route_attr *attr,
		      struct netlink_ext_ack *extack)
{
	struct mrc_route *route, *old;
	int err;

	guard(mutex)(&nic->steer->lock);
	old = find_route(nic, &attr->prefix, attr->prefix_length);
	if (!old && list_count_nodes(&nic->steer->routes) == MRC_MAX_ROUTES) {
		NL_SET_ERR_MSG_FMT(extack, "a device has at most %u routes", MRC_MAX_ROUTES);
		return -ENOSPC;
	}

	route = kzalloc(sizeof(*route), GFP_KERNEL_ACCOUNT);
	if (!route)
		return -ENOMEM;
	route->attr = *attr;
	err = resolve_profiles(nic, route, extack);
	if (err) {
		kfree(route);
		return err;
	}

	hold_profiles(route);
	route->serial = old ? old->serial : ++nic->steer->last_route;
	if (old)
		list_replace_rcu(&old->link, &route->link);
	else
		list_add_tail_rcu(&route->link, &nic->steer->routes);
	mrc_route_put(nic, old);
	return 0;
}

int mrc_nic_set_route(struct mrc_nic *nic, const struct mrc_route_attr *attr,
		      struct netlink_ext_ack *extack)
{
	int err = list_route(nic, attr, extack);

	if (!err)
		update_overhead(nic);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_set_route);

static void unlist_route(struct mrc_nic *nic, struct mrc_route *route)
{
	list_del_rcu(&route->link);
	mrc_route_put(nic, route);
}

int mrc_nic_del_route(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		      struct netlink_ext_ack *extack)
{
	struct mrc_route *route;

	ASSERT_RTNL();

	mutex_lock(&nic->steer->lock);
	route = find_route(nic, prefix, prefix_length);
	if (route)
		unlist_route(nic, route);
	mutex_unlock(&nic->steer->lock);
	if (!route) {
		NL_SET_ERR_MSG(extack, "the device has no route for that prefix");
		return -ENOENT;
	}
	update_overhead(nic);
	return 0;
}

void mrc_routes_clear(struct mrc_nic *nic)
{
	struct mrc_route *route, *next;

	guard(mutex)(&nic->steer->lock);
	list_for_each_entry_safe(route, next, &nic->steer->routes, link)
		unlist_route(nic, route);
}

bool mrc_nic_route_from(struct mrc_nic *nic, u32 *serial, struct mrc_route_attr *attr)
{
	const struct mrc_route *route;

	guard(mutex)(&nic->steer->lock);
	list_for_each_entry(route, &nic->steer->routes, link) {
		if (route->serial >= *serial) {
			*serial = route->serial;
			*attr = route->attr;
			return true;
		}
	}
	return false;
}

bool mrc_nic_route_at(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		      struct mrc_route_attr *attr)
{
	const struct mrc_route *route;

	guard(mutex)(&nic->steer->lock);
	route = find_route(nic, prefix, prefix_length);
	if (route)
		*attr = route->attr;
	return route;
}

bool mrc_nic_route_for(struct mrc_nic *nic, const struct in6_addr *peer,
		       struct mrc_route_attr *attr)
{
	const struct mrc_route *route;

	guard(mutex)(&nic->steer->lock);
	route = mrc_route_lookup(nic, peer);
	if (route)
		*attr = route->attr;
	return route;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_route_for);
