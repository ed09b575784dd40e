// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcperf: the two roles, from first contact to the exit status.
#include <sys/random.h>

#include "interrupt.h"
#include "stream.h"

namespace mrcperf {
namespace {

uint64_t random_seed()
{
	uint64_t seed;

	check(getrandom(&seed, sizeof(seed), 0) < 0 ? errno : 0, "get a random seed");
	return seed;
}

Request make_request(const Options &options, uint32_t max_mtu)
{
	Request request = { .qp = options.qp, .address = {}, .max_depth = 0, .buffer_bytes = 0 };

	if (request.qp.mtu > max_mtu)
		fail("the two ports allow an MTU of at most {}", max_mtu);
	if (!request.qp.mtu)
		request.qp.mtu = max_mtu;
	for (const uint64_t size : options.sizes) {
		const uint32_t depth = stream_depth(options, size);

		request.max_depth = std::max(request.max_depth, depth);
		request.buffer_bytes =
			std::max(request.buffer_bytes, stream_buffer_bytes(size, depth));
	}
	return request;
}

void run_client(const Options &options, const Device &device, Control &control, Report &report)
{
	const auto greeting = control.expect<Greeting>();

	if (greeting.version != protocol_version)
		fail("the server speaks version {} of mrcperf's protocol, and the client {}",
		     greeting.version, protocol_version);

	const Gid &gid = device.choose_gid(greeting.families);
	Request request = make_request(options, std::min(device.mtu(), greeting.mtu));
	Connection connection(device, gid, request.qp,
			      { request.max_depth, 0, request.buffer_bytes });

	request.address = connection.address();
	control.send(request);
	const auto offer = control.expect<Offer>();
	connection.connect(offer.address);
	catch_interrupts();
	report.connected({ device.name(), gid.index, gid.text, offer.address.gid, request.qp });

	for (const uint32_t size : options.sizes)
		if (!interrupted())
			send_stream({ options, control, connection, report }, offer,
				    { size, stream_depth(options, size), random_seed() });
	report.set_interrupted(interrupted());
	control.send(Goodbye{ interrupted() });
}

void run_server(const Options &options, const Device &device, Control &control, Report &report)
{
	control.send(Greeting{ protocol_version, device.families(), device.mtu() });

	const auto request = control.expect<Request>();
	const Gid &gid = device.choose_gid(family_of(parse_gid(request.address.gid)));
	Connection connection(device, gid, request.qp,
			      { 0, request.max_depth, request.buffer_bytes });

	connection.post_receives(request.max_depth);
	connection.connect(request.address);
	control.send(Offer{ connection.address(),
			    reinterpret_cast<uintptr_t>(connection.buffer().data()),
			    connection.rkey() });
	report.connected({ device.name(), gid.index, gid.text, request.address.gid, request.qp });

	for (;;) {
		const Message message = control.receive();

		if (const auto *goodbye = std::get_if<Goodbye>(&message))
			return report.set_interrupted(goodbye->interrupted);
		receive_stream({ options, control, connection, report },
			       control.as<Begin>(message));
	}
}

// Returns what went wrong, after telling the peer, or nothing.
std::string run(const Options &options, Report &report)
{
	std::optional<Control> control;

	try {
		const Device device(options);

		control.emplace(options);
		(options.is_server ? run_server : run_client)(options, device, *control, report);
		return {};
	} catch (const std::exception &error) {
		if (control)
			control->report_failure(error.what());
		return error.what();
	}
}

} // namespace
} // namespace mrcperf

int main(int argc, char **argv)
{
	const mrcperf::Options options = mrcperf::parse_options(argc, argv);
	mrcperf::Report report(options);
	const std::string error = mrcperf::run(options, report);

	report.finish(error);
	if (fflush(stdout) || ferror(stdout)) {
		perror("mrcperf: cannot write the results");
		return 1;
	}
	return !error.empty();
}
