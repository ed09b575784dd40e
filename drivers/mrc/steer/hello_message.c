// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds and reads the messages of the hello, and answers those of other hosts. */

#include "../net/icrc.h"
#include "../proto/path/endpoint.h"
#include "../proto/path/entropy.h"
#include "hello_message.h"
#include "state.h"

/* An address on a VLAN above a plane keeps to that VLAN, and the planes' own are not on it. */
static bool is_above_a_plane(const struct mrc_port *port, struct net_device *holder)
{
	return holder != READ_ONCE(port->netdev) && !mrc_port_plane_of(port, holder);
}

bool mrc_listing_read(const struct mrc_port *port, const struct mrc_ends *ends,
		      struct mrc_listing *listing)
{
	struct net_device *holder = mrc_port_holder(port, &ends->saddr, ends->ifindex);
	u8 number;

	*listing = (struct mrc_listing){ .of[0] = ends->saddr };
	if (holder && is_above_a_plane(port, holder))
		return false;

	listing->floating = holder && !mrc_port_plane_of(port, holder);
	mrc_for_each_plane(number) {
		const struct mrc_plane *plane = mrc_port_plane(port, number);

		if (!plane)
			continue;
		if (plane->netdev == holder)
			listing->of[number] = ends->saddr;
		else if (!mrc_plane_choose_address(plane, &ends->saddr, &listing->of[number]))
			continue;
		listing->planes |= BIT(number);
	}
	return true;
}

void mrc_listing_encode(const struct mrc_listing *listing, struct mrc_hello_message *message)
{
	message->flags |= MRC_HELLO_LISTED | (listing->floating ? MRC_HELLO_FLOATING : 0);
	memcpy(message->addresses, &listing->of[1], sizeof(message->addresses));
}

void mrc_listing_decode(struct mrc_listing *listing, const struct in6_addr *gid,
			const struct mrc_hello_message *message)
{
	u8 number;

	*listing = (struct mrc_listing){
		.of[0] = *gid,
		.floating = message->flags & MRC_HELLO_FLOATING,
	};
	mrc_for_each_plane(number) {
		const struct in6_addr *addr = &message->addresses[number - 1];

		if (mrc_address_is_host(addr) && mrc_address_kind(addr) == mrc_address_kind(gid)) {
			listing->of[number] = *addr;
			listing->planes |= BIT(number);
		}
	}
}

/* The addresses count, so that a stranger cannot have the teller answer its question for it. */
__le64 mrc_hello_proof(const struct mrc_hello_message *answer, const struct in6_addr *teller,
		       const struct in6_addr *asker, const siphash_key_t *key)
{
	struct {
		struct in6_addr teller;
		struct in6_addr asker;
		struct mrc_hello_message message;
	} __aligned(SIPHASH_ALIGNMENT) input = { *teller, *asker, *answer };

	input.message.proof = 0;
	return cpu_to_le64(siphash(&input, sizeof(input), key));
}

void mrc_hello_send(const struct mrc_flow *flow, u8 plane, enum mrc_hello_kind kind, u16 id,
		    const struct mrc_hello_message *message)
{
	struct mrc_path path = {
		.entropy = mrc_entropy_from(get_random_u32(), false),
		.plane = plane,
	};
	struct mrc_flow longer = *flow;
	struct mrc_packet pkt;
	struct sk_buff *skb;

	mrc_endpoint_hello(&path, id, kind, &pkt);
	if (!mrc_flow_fit_profile(flow, &pkt))
		return;
	longer.padding = message ? sizeof(*message) : 0;
	pkt.path.udp_length += longer.padding;
	skb = mrc_packet_begin(&longer, &pkt);
	if (!skb)
		return;
	if (message)
		mrc_icrc_put(skb, message, sizeof(*message));
	mrc_packet_finish(flow, &pkt, skb);
	mrc_packet_transmit(flow, skb, NULL);
}

bool mrc_hello_read(const struct mrc_arrival *arrival, struct mrc_hello_message *message)
{
	unsigned int headers = MRC_BTH_LEN + MRC_ERTH_LEN;

	return arrival->frame.length >= headers + sizeof(*message) + MRC_ICRC_LEN &&
	       !skb_copy_bits(arrival->skb, mrc_frame_bth_offset(&arrival->frame) + headers,
			      message, sizeof(*message));
}

void mrc_hello_offer(const struct mrc_flow *back, const struct mrc_packet *invitation)
{
	const struct mrc_port *port = &back->nic->port;
	struct mrc_listing listing;

	if (mrc_port_has_address(port, &back->ends->saddr) &&
	    mrc_listing_read(port, back->ends, &listing))
		mrc_hello_send(back, invitation->path.plane, MRC_HELLO_OFFER, invitation->psn,
			       NULL);
}

/* Each pair of GIDs has its own, which travels only between them. */
static siphash_key_t key_between(const struct mrc_steer *steer,
				 const struct mrc_hello_message *question)
{
	struct in6_addr gids[] __aligned(SIPHASH_ALIGNMENT) = { question->asker, question->teller };

	return (siphash_key_t){ { siphash(gids, sizeof(gids), &steer->secrets[0]),
				  siphash(gids, sizeof(gids), &steer->secrets[1]) } };
}

/* Turns the question into its answer. */
void mrc_hello_tell(const struct mrc_flow *back, u8 plane, struct mrc_hello_message *question,
		    bool known, bool open)
{
	struct mrc_ends gids = { question->teller, question->asker, back->ends->ifindex };
	bool by_gids = ipv6_addr_equal(&back->ends->daddr, &question->asker) &&
		       ipv6_addr_equal(&back->ends->saddr, &question->teller);
	siphash_key_t key = key_between(back->nic->steer, question);
	struct mrc_hello_message *answer = question;
	struct mrc_listing listing;

	/* A QP outlives its GID, when that goes with its port. */
	if ((!known && !mrc_port_has_address(&back->nic->port, &question->teller)) ||
	    !mrc_listing_read(&back->nic->port, &gids, &listing))
		return;

	answer->flags = open ? MRC_HELLO_OPEN : 0;
	answer->arrival_plane = plane;
	memset(answer->key, 0, sizeof(answer->key));
	memset(answer->addresses, 0, sizeof(answer->addresses));
	if (by_gids || open)
		mrc_listing_encode(&listing, answer);
	if (by_gids) {
		answer->flags |= MRC_HELLO_KEYED;
		answer->key[0] = cpu_to_le64(key.key[0]);
		answer->key[1] = cpu_to_le64(key.key[1]);
	}
	answer->proof = mrc_hello_proof(answer, &back->ends->saddr, &back->ends->daddr, &key);
	mrc_hello_send(back, plane, MRC_HELLO_TELL, 0, answer);
}
