// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "pair.h"

#include "fetch.h"
#include "interrupt.h"
#include "latency.h"
#include "unverified.h"

namespace mrcperf {
namespace {

// Unverified SENDs wait for no credit, so the server keeps receives for several windows, and the
// client tries again for ever if they run out.
constexpr uint64_t spare_windows = 4;
constexpr uint8_t endless_rnr_retry = 7;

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
		const uint64_t margin = is_fetch(options.qp.op) ? fetch_margin(depth) : 0;

		if (options.qp.is_ud() && size > request.qp.mtu)
			fail("a datagram holds at most the MTU, {} bytes; try a smaller --size",
			     request.qp.mtu);
		request.max_depth = std::max(request.max_depth, depth);
		request.buffer_bytes =
			std::max(request.buffer_bytes, stream_buffer_bytes(size, slots) + margin);
	}
	if (options.unverified && options.qp.op == Op::send)
		request.qp.rnr_retry = endless_rnr_retry;
	return request;
}

// Returns max_rd_atomic.
uint8_t propose_operation(const Options &options, const Device &device, Control &control)
{
	const int own = is_fetch(options.qp.op) ? device.limits().max_qp_init_rd_atom : 0;

	if (options.qp.op == Op::write)
		return 0;
	control.send(Operation{ name_of(options.qp.op), !options.unverified,
				static_cast<uint8_t>(std::min(own, UINT8_MAX)) });
	return control.expect<Operation>().max_rd_atomic;
}

// All that the client says before the server's Offer.
struct Order {
	Request request;
	size_t qps = 1;
	bool unverified_sends = false;
};

Order take_order(const Device &device, Control &control)
{
	Operation operation = { name_of(Op::write), true, 0 };
	Message message = control.receive();
	Order order;

	if (std::holds_alternative<Operation>(message)) {
		operation = std::get<Operation>(message);
		operation.max_rd_atomic =
			std::min<int>(operation.max_rd_atomic, device.limits().max_qp_rd_atom);
		control.send(operation);
		message = control.receive();
	}
	if (std::holds_alternative<Fanout>(message)) {
		order.qps = std::get<Fanout>(message).qps;
		message = control.receive();
	}

	const auto op = op_named(operation.op);
	if (!op)
		fail("this version of mrcperf does not know the operation '{}'", operation.op);
	order.request = control.as<Request>(message);
	order.request.qp.op = *op;
	order.request.qp.max_rd_atomic = operation.max_rd_atomic;
	order.unverified_sends = *op == Op::send && !operation.verified;
	return order;
}

auto measurement_for(const Options &options)
{
	if (options.command == Command::lat)
		return measure_latency;
	if (options.unverified)
		return send_unverified;
	return is_fetch(options.qp.op) ? fetch_stream : send_stream;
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
	const bool echoes = options.command == Command::lat && !is_fetch(options.qp.op);
	const Greeting greeting = control.expect_greeting();
	const Gid &gid = device.choose_gid(greeting.families);
	Request request = make_request(options, std::min(device.mtu(), greeting.mtu));

	request.qp.max_rd_atomic = propose_operation(options, device, control);
	Connection connection(device, gid, request.qp,
			      { request.max_depth, echoes ? 1U : 0U, request.buffer_bytes },
			      options.qps);

	if (echoes && options.qp.op == Op::write)
		connection.post_receives(1);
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
			measurement_for(options)({ options, control, connection, report }, offer,
						 { size, depth_for(options, size), random_seed() });
	report.set_interrupted(interrupted());
	control.send(Goodbye{ interrupted() });
}

void run_server(const Options &options, const Device &device, Control &control, Report &report)
{
	control.send(Greeting{ protocol_version, device.families(), device.mtu() });

	const auto [request, qps, unverified_sends] = take_order(device, control);
	const uint32_t receives = unverified_sends ?
					  std::min<uint64_t>(spare_windows * request.max_depth,
							     device.limits().max_qp_wr) :
					  request.max_depth;
	const Gid &gid = device.choose_gid(family_of(parse_gid(request.address.gid)));
	Connection connection(device, gid, request.qp,
			      { echo_sends, receives, request.buffer_bytes }, qps);
	const Session session = { options, control, connection, report };

	if (request.qp.op == Op::write)
		connection.post_receives(receives);
	else if (unverified_sends)
		start_discarding(connection, receives, qps);
	connection.connect(request.address);
	control.send(connection.offer());
	connect_further_qps(control, connection, qps, false);
	report.connected({ device.name(), gid.index, gid.text, request.address.gid, request.qp });

	for (;;) {
		const Message message =
			unverified_sends ? discard_sends(session) : control.receive();

		if (const auto *goodbye = std::get_if<Goodbye>(&message))
			return report.set_interrupted(goodbye->interrupted);
		if (const auto *echo = std::get_if<Echo>(&message))
			echo_stream(session, *echo);
		else if (is_fetch(session.op()))
			serve_fetches(session, control.as<Begin>(message));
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
