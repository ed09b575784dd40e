// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pair.h"

#include "interrupt.h"
#include "latency.h"
#include "pattern.h"
#include "unverified.h"

namespace mrcperf {
namespace {

uint32_t depth_for(const Options &options, uint64_t size)
{
	return options.command == Command::lat ? echo_slots : stream_depth(options, size);
}

Request make_request(const Options &options, uint32_t max_mtu)
{
	Request request = { with_mtu(options.qp, max_mtu), {}, 0, 0 };

	for (const uint64_t size : options.sizes) {
		const uint32_t depth = depth_for(options, size);
		const uint32_t slots = options.unverified ? 1 : depth;

		request.max_depth = std::max(request.max_depth, depth);
		request.buffer_bytes =
			std::max(request.buffer_bytes, stream_buffer_bytes(size, slots));
	}
	return request;
}

// The server answers each offer only once its own QP is ready to receive.
void connect_further_qps(Control &control, Connection &connection, size_t qps, bool client)
{
	for (size_t qp = 1; qp < qps; qp++) {
		if (client)
			control.send(connection.offer(qp));
		connection.connect(control.expect<Offer>().address, qp);
		if (!client)
			control.send(connection.offer(qp));
	}
}

void run_client(const Options &options, const Device &device, Control &control, Report &report)
{
	const bool latency = options.command == Command::lat;
	const auto stream = options.unverified ? send_unverified : send_stream;
	const Greeting greeting = control.expect_greeting();
	const Gid &gid = device.choose_gid(greeting.families);
	Request request = make_request(options, std::min(device.mtu(), greeting.mtu));
	Connection connection(device, gid, request.qp,
			      { request.max_depth, latency ? 1U : 0U, request.buffer_bytes },
			      options.qps);

	connection.post_receives(latency);
	connection.set_spinning(options.spin);
	request.address = connection.offer().address;
	if (options.qps > 1)
		control.send(Fanout{ options.qps });
	control.send(request);
	const auto offer = control.expect<Offer>();
	connection.connect(offer.address);
	connect_further_qps(control, connection, options.qps, true);
	catch_interrupts();
	report.connected({ device.name(), gid.index, gid.text, offer.address.gid, request.qp });

	for (const uint32_t size : options.sizes)
		if (!interrupted())
			(latency ? measure_latency :
				   stream)({ options, control, connection, report }, offer,
					   { size, depth_for(options, size), random_seed() });
	report.set_interrupted(interrupted());
	control.send(Goodbye{ interrupted() });
}

void run_server(const Options &options, const Device &device, Control &control, Report &report)
{
	control.send(Greeting{ protocol_version, device.families(), device.mtu() });

	const Message first = control.receive();
	const auto *fanout = std::get_if<Fanout>(&first);
	const size_t qps = fanout ? fanout->qps : 1;
	const auto request = control.as<Request>(fanout ? control.receive() : first);
	const Gid &gid = device.choose_gid(family_of(parse_gid(request.address.gid)));
	Connection connection(device, gid, request.qp,
			      { echo_sends, request.max_depth, request.buffer_bytes }, qps);
	const Session session = { options, control, connection, report };

	connection.post_receives(request.max_depth);
	connection.connect(request.address);
	control.send(connection.offer());
	connect_further_qps(control, connection, qps, false);
	report.connected({ device.name(), gid.index, gid.text, request.address.gid, request.qp });

	for (;;) {
		const Message message = control.receive();

		if (const auto *goodbye = std::get_if<Goodbye>(&message))
			return report.set_interrupted(goodbye->interrupted);
		if (const auto *echo = std::get_if<Echo>(&message))
			echo_stream(session, *echo);
		else
			receive_stream(session, control.as<Begin>(message));
	}
}

} // namespace

void run_pair(const Options &options, const Device &device, Report &report)
{
	const auto role = options.command == Command::server ? run_server : run_client;
	Control control(options);

	try {
		role(options, device, control, report);
	} catch (const std::exception &error) {
		control.say_last(Failure{ error.what() });
		throw;
	}
}

} // namespace mrcperf
