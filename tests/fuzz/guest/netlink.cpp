// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An administrator configures a device whose QPs are sending. After each request, the kernel gets
// some spoiled copies of it. One that is refused must come with a reason, and change nothing.
#include <linux/genetlink.h>
#include <unistd.h>

#include <list>

#include "configuration.h"
#include "intercept.h"
#include "mutator.h"

namespace {

constexpr size_t copies_per_request = 12;

struct Attribute {
	uint16_t type;
	Bytes value; // of one that is not a nest
	std::vector<Attribute> nested;
};

std::vector<Attribute> parse(std::span<const uint8_t> bytes)
{
	std::vector<Attribute> list;

	for (nlattr header; bytes.size() >= NLA_HDRLEN;) {
		std::memcpy(&header, bytes.data(), sizeof(header));
		const auto value = bytes.subspan(NLA_HDRLEN, header.nla_len - NLA_HDRLEN);

		if (header.nla_type & NLA_F_NESTED)
			list.push_back({ header.nla_type, {}, parse(value) });
		else
			list.push_back({ header.nla_type, { value.begin(), value.end() }, {} });
		bytes = bytes.subspan(std::min<size_t>(NLA_ALIGN(header.nla_len), bytes.size()));
	}
	return list;
}

void append(Bytes &bytes, const std::vector<Attribute> &list)
{
	for (const Attribute &attribute : list) {
		const size_t start = bytes.size();

		bytes.resize(start + NLA_HDRLEN);
		bytes.insert(bytes.end(), attribute.value.begin(), attribute.value.end());
		append(bytes, attribute.nested);

		const nlattr header = { static_cast<uint16_t>(bytes.size() - start),
					attribute.type };
		std::memcpy(&bytes[start], &header, sizeof(header));
		bytes.resize(NLA_ALIGN(bytes.size()));
	}
}

// Leaves the first @spared alone, unless there are no others.
void spoil(std::vector<Attribute> &list, size_t spared, Dice &dice)
{
	if (list.size() <= spared || dice.one_in(12)) {
		list.push_back({ static_cast<uint16_t>(dice.below(20)), Bytes(4), {} });
		dice.spoil(list.back().value);
		return;
	}

	const size_t index = spared + dice.below(list.size() - spared);
	Attribute &chosen = list[index];
	if (!chosen.nested.empty() && !dice.one_in(4))
		return spoil(chosen.nested, 0, dice);

	switch (dice.below(12)) {
	case 0:
	case 1:
		list.erase(list.begin() + static_cast<ptrdiff_t>(index));
		break;
	case 2:
		list.insert(list.end(), dice.pick({ 1, 15, 16, 40 }), Attribute(chosen));
		break;
	case 3:
		chosen.type = (chosen.type & NLA_F_NESTED) | dice.below(20);
		break;
	case 4:
		chosen.value.resize(dice.pick<size_t>({ 0, 4, 8, 16, 32, dice.below(70) }));
		break;
	default:
		dice.spoil(chosen.value);
	}
}

struct Outcome {
	int error;
	bool has_reason;
};

class Round {
public:
	Round(Rig &rig, Dice &dice, Tally &tally) : rig_(rig), dice_(dice), tally_(tally)
	{
		const int yes = 1;

		must(setsockopt(socket_, SOL_NETLINK, NETLINK_EXT_ACK, &yes, sizeof(yes)) ? errno :
											    0);
	}

	Round(const Round &) = delete;

	~Round()
	{
		on_sendmsg = nullptr;
		close(socket_);
	}

	void run();

private:
	Outcome exchange(const Bytes &message) const;
	void send_copy(const Bytes &original);
	void make(const Request &request);
	void add_qp(const Link &link);

	Rig &rig_;
	Dice &dice_;
	Tally &tally_;
	const int socket_ = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	const Netlink netlink_ = open_mrcnl();
	std::list<Host> hosts_;
	std::list<Buffer> buffers_;
	std::list<Endpoint> ends_;
};

Outcome Round::exchange(const Bytes &message) const
{
	alignas(nlmsghdr) static char answer[1 << 16];

	must(send(socket_, message.data(), message.size(), 0) < 0 ? errno : 0);
	for (;;) {
		ssize_t left = recv(socket_, answer, sizeof(answer), MSG_DONTWAIT);

		require(left > 0, "every request is answered");
		for (auto *part = reinterpret_cast<nlmsghdr *>(answer); NLMSG_OK(part, left);
		     part = NLMSG_NEXT(part, left))
			if (part->nlmsg_type == NLMSG_ERROR || part->nlmsg_type == NLMSG_DONE)
				return { -*static_cast<int *>(NLMSG_DATA(part)),
					 (part->nlmsg_flags & NLM_F_ACK_TLVS) != 0 };
	}
}

void Round::send_copy(const Bytes &original)
{
	constexpr size_t headers = NLMSG_HDRLEN + GENL_HDRLEN;
	std::vector<Attribute> attributes = parse(std::span(original).subspan(headers));
	Bytes message(original.begin(), original.begin() + headers);
	const bool other_command = dice_.one_in(12), compared = dice_.one_in(6);

	// The first names the device, without which a request does not get far.
	do
		spoil(attributes, !dice_.one_in(16), dice_);
	while (dice_.one_in(3));
	append(message, attributes);
	if (other_command)
		message[NLMSG_HDRLEN] = dice_.below(MRC_CMD_MAX + 2);
	if (dice_.one_in(16))
		dice_.spoil(std::span(message).subspan(headers));
	reinterpret_cast<nlmsghdr *>(message.data())->nlmsg_len = message.size();

	const Bytes before = compared ? configuration_of(netlink_.get()) : Bytes();
	const auto [error, has_reason] = exchange(message);
	const std::string about =
		" (command " + std::to_string(message[NLMSG_HDRLEN]) + ", " + strerror(error) + ")";

	tally_["requests"]++;
	tally_["of them granted"] += !error;
	if (!error)
		return;
	// Generic netlink says no more about a command that the family lacks.
	require(has_reason || (other_command && error == EOPNOTSUPP),
		"a refusal has a reason" + about);
	require(!compared || configuration_of(netlink_.get()) == before,
		"a refusal changes nothing" + about);
	tally_["refusals shown to change nothing"] += compared;
}

// Earlier copies may have made the request itself fail.
void Round::make(const Request &request)
{
	Bytes sent;

	on_sendmsg = [&](int fd, const msghdr *message, int flags) {
		const auto *start = static_cast<const uint8_t *>(message->msg_iov->iov_base);

		sent.assign(start, start + message->msg_iov->iov_len);
		return real_sendmsg(fd, message, flags);
	};
	request(netlink_.get());
	on_sendmsg = nullptr;

	for (size_t i = 0; i < copies_per_request; i++)
		send_copy(sent);
	// A post makes a QP look at its profiles again.
	for (Endpoint &end : ends_)
		end.try_post({ Write{} });
	rig_.drain();
}

void Round::add_qp(const Link &link)
{
	const Host &host = hosts_.emplace_back(rig_.open(link));
	const Buffer &data = buffers_.emplace_back(host, 4 * page);
	Endpoint &end = ends_.emplace_back(host, IBV_QPT_MRC);
	Path path;

	path.mrc = { MRCDV_QP_TIMEOUT | MRCDV_QP_RETRY, 0, 0, 0, 0, 0, 16, 7, MRCDV_RETRY_FOREVER };
	try {
		connect_to_peer(end, link, path);
		end.post({ .from = { data.whole() } });
		tally_["QPs that sent meanwhile"]++;
	} catch (const std::runtime_error &) {
		// The copies have left the peer without a path.
	}
}

void Round::run()
{
	must(mrcnl_subscribe(netlink_.get(), MRC_MCGRP_EVENTS) < 0 ? EINVAL : 0);
	add_qp(ipv6_link);
	for (const Change &change : changes)
		make(change.make);
	add_qp(ipv6_link);
	add_qp(ipv4_link);

	for (const auto &question : questions(ends_.back().qp->qp_num))
		make(question.second);
	for (size_t i = 0; i < changes.size(); i++) {
		const Change &change = changes[dice_.below(changes.size())];

		make(dice_.one_in(3) ? change.undo : change.make);
	}
	if (dice_.one_in(2))
		ends_.clear();
	for (auto change = changes.rbegin(); change != changes.rend(); ++change)
		make(change->undo);

	// The device goes with all that is left in it.
	rig_.renew_device();
}

} // namespace

void mutate_netlink(Rig &rig, Dice &dice, Tally &tally)
{
	Round(rig, dice, tally).run();
	Bystander(rig.open()).check();
}
