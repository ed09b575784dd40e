// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl apply and mrcctl save.
#include <net/if.h>

#include <memory>

#include <fmt/core.h>

#include "command.h"
#include "document.h"
#include "file.h"
#include "interrupt.h"
#include "link.h"
#include "plan.h"
#include "settings.h"

namespace mrcctl {
namespace config {
namespace {

Profile read_profile(Kernel &kernel, const mrcnl_profile &found)
{
	Profile profile = { { found }, {} };

	for (const mrcnl_ev_info &info : kernel.list(mrcnl_list_evs, found.dev, found.id)) {
		mrcnl_ev ev = as_configured(info.ev);

		if (ev.denied || found.mode == MRC_PROFILE_MODE_EXPLICIT)
			profile.evs.push_back({ ev });
	}
	return profile;
}

Device read_device(Kernel &kernel, const char *dev)
{
	Device device(kernel.list(mrcnl_list_devs, dev).at(0));

	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, dev))
		device.planes[plane.number] = { .netdev = plane.netdev,
						.denied = plane.denied && !plane.provisional,
						.absent = plane.absent != 0 };
	for (const mrcnl_format &format : kernel.list(mrcnl_list_formats, dev))
		device.formats[format.id] = { format };
	for (const mrcnl_profile &profile : kernel.list(mrcnl_list_profiles, dev))
		device.profiles[profile.id] = read_profile(kernel, profile);
	for (const mrcnl_cc &cc : kernel.list(mrcnl_list_ccs, dev))
		device.ccs[cc.id] = { cc };
	for (const mrcnl_route &route : kernel.list(mrcnl_list_routes, dev))
		device.routes[prefix_text(prefix_of(route))] = { route };
	return device;
}

// What this run has made so far.
struct Made {
	std::string netdev;
	bool dev = false;
};

// What is to happen to one device.
struct Change {
	Device before;
	std::vector<Step> steps;
	// Only for a device that does not exist yet.
	std::shared_ptr<Made> made;
};

// Whether the device would have to be made, and there is nothing to make it on.
bool lacks_netdev(const Device &wanted)
{
	return *wanted.netdev && !wanted.own_netdev && !if_nametoindex(wanted.netdev) &&
	       !link_exists(wanted.dev);
}

Change prepare_new(const Device &wanted)
{
	Change change = { Device(defaults_of<mrcnl_dev>()), {}, std::make_shared<Made>() };
	bool make_netdev = wanted.own_netdev && !if_nametoindex(wanted.netdev);

	std::ranges::copy(wanted.dev, change.before.dev);

	auto make = [&wanted, blank = change.before, made = change.made](Kernel &kernel) {
		add_link(wanted.dev, wanted.netdev);
		made->dev = true;
		// The driver makes a plane of an Ethernet netdev, whatever the file wants.
		for (const Step &step : plan(read_device(kernel, wanted.dev), blank, {}))
			step.run(kernel);
	};

	change.steps = plan(change.before, wanted, {});
	change.steps.insert(change.steps.begin(), { "add", "dev", wanted.dev, wanted.line, make });
	if (make_netdev) {
		auto add = [&wanted, made = change.made](Kernel &) {
			add_netdev(wanted.netdev);
			made->netdev = wanted.netdev;
		};

		change.steps.insert(change.steps.begin(),
				    { "add", "netdev", wanted.netdev, wanted.line, add });
	}
	return change;
}

Change prepare(Kernel &kernel, const Device &wanted)
{
	Change change;
	std::vector<mrcnl_qp> qps;

	if (*wanted.netdev && !link_exists(wanted.dev))
		return prepare_new(wanted);
	try {
		change.before = read_device(kernel, wanted.dev);
		qps = kernel.list(mrcnl_list_qps, wanted.dev);
	} catch (const std::runtime_error &error) {
		throw Error(wanted.line, fmt::format("{}: {}", wanted.dev, error.what()));
	}
	if (*wanted.netdev && std::strcmp(wanted.netdev, change.before.netdev) != 0)
		throw Error(
			wanted.line,
			fmt::format("{0} is on {1}, not {2}; first run \"rdma link delete {0}\"",
				    wanted.dev, change.before.netdev, wanted.netdev));
	change.steps = plan(change.before, wanted, qps);
	return change;
}

void take(Kernel &kernel, const Step &step)
{
	try {
		step.run(kernel);
	} catch (const Error &) {
		throw;
	} catch (const std::runtime_error &error) {
		throw Error(step.line, fmt::format("{} {} {}: {}", step.action, step.object,
						   step.name, error.what()));
	}
}

// Does all that it can, and returns what it could not.
std::string roll_back(Kernel &kernel, const std::vector<Change> &changes)
{
	std::string failures;
	auto attempt = [&](const Device &device, auto work) {
		try {
			work();
		} catch (const std::runtime_error &error) {
			failures +=
				fmt::format("\n{}: could not undo: {}", device.dev, error.what());
		}
	};

	// Backwards, since a later device may have taken a netdev from an earlier one.
	for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
		const Device &before = change->before;

		attempt(before, [&] {
			if (change->made && change->made->dev)
				delete_link(before.dev);
			if (change->made && !change->made->netdev.empty())
				delete_netdev(change->made->netdev.c_str());
			if (change->made)
				return;
			for (const Step &step : plan(read_device(kernel, before.dev), before, {}))
				attempt(before, [&] { take(kernel, step); });
		});
	}
	return failures;
}

void carry_out(Kernel &kernel, const std::vector<Change> &changes)
{
	catch_interrupts();
	try {
		for (const Change &change : changes) {
			for (const Step &step : change.steps) {
				if (interrupted())
					throw Error(0, "interrupted");
				take(kernel, step);
			}
		}
	} catch (const std::exception &error) {
		std::string failures = roll_back(kernel, changes);

		throw std::runtime_error(error.what() +
					 (failures.empty() ? "; nothing was changed" : failures));
	}
}

void report(const std::vector<Change> &changes, bool dry_run, Format format)
{
	std::vector<Record> records;

	for (const Change &change : changes)
		for (const Step &step : change.steps)
			records.push_back({ Line{ { "dev", std::string(change.before.dev) },
						  { "action", step.action },
						  { "object", step.object },
						  { "name", step.name } } });
	print(records, format);
	if (!format.json && (records.empty() || dry_run))
		fmt::print("{}\n",
			   records.empty() ? "nothing to change" : "dry run: nothing was changed");
}

void warn_of_absent_plane(const Device &wanted, uint32_t number)
{
	const Plane &plane = wanted.planes.at(number);

	fmt::print(
		stderr,
		"mrcctl: warning: line {}: {}: plane {} is down until a netdev called {} comes up\n",
		plane.line, wanted.dev, number, plane.netdev);
}

void warn_of_absent_planes(Kernel &kernel, const Device &wanted)
{
	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, wanted.dev))
		if (plane.absent && wanted.planes.contains(plane.number))
			warn_of_absent_plane(wanted, plane.number);
}

// Looking into another namespace takes the privilege that a change would.
bool has_netdev(Kernel &kernel, const Change &change, const Plane &plane)
{
	const char *name = plane.netdev.c_str();

	if (change.made || change.before.ifindex)
		return if_nametoindex(name);

	int result = mrcnl_check_netdev(kernel.handle(), change.before.dev, name);

	if (result == -EPERM)
		fmt::print(stderr, "mrcctl: warning: line {}: cannot look for {}: {}\n", plane.line,
			   name, mrcnl_reason(kernel.handle()));
	else if (result != -ENODEV)
		kernel.check(result);
	return result != -ENODEV;
}

// Says of each missing netdev what a real run would.
void foresee_absent_planes(Kernel &kernel, const Device &wanted, const Change &change)
{
	for (const auto &[number, plane] : wanted.planes) {
		auto old = change.before.planes.find(number);
		bool works = old != change.before.planes.end() && !old->second.absent;

		if ((works && old->second.netdev == plane.netdev) ||
		    has_netdev(kernel, change, plane))
			continue;
		require(!works, plane.line,
			"plane {}: there is no netdev {} in the device's namespace", number,
			plane.netdev);
		warn_of_absent_plane(wanted, number);
	}
}

void apply(Context &context)
{
	const char *path = context.args.word("FILE");
	bool dry_run = context.options.contains("--dry-run");

	context.args.expect_end();

	Config config =
		parse(read_file(path, max_file_size), context.options.contains("--allow-overlap"));
	std::vector<Change> changes;

	if (context.options.contains("--check")) {
		fmt::print("{}", context.format.json ? "[]\n" : "the file is valid\n");
		return;
	}
	// At boot a netdev may be late, or broken, and that must not keep the other devices away.
	std::erase_if(config, [&](const Device &device) {
		if (!lacks_netdev(device))
			return false;
		fmt::print(
			stderr,
			"mrcctl: line {}: {}: there is no netdev {}, so this device is left out\n",
			device.line, device.dev, device.netdev);
		context.exit_status = EXIT_FAILURE;
		return true;
	});
	for (const Device &device : config)
		changes.push_back(prepare(context.kernel, device));
	for (size_t i = 0; dry_run && i < config.size(); i++)
		foresee_absent_planes(context.kernel, config[i], changes[i]);
	if (!dry_run)
		carry_out(context.kernel, changes);
	if (!config.empty() || context.format.json)
		report(changes, dry_run, context.format);
	for (size_t i = 0; !dry_run && i < config.size(); i++)
		warn_of_absent_planes(context.kernel, config[i]);
}

// The kernel lets an offline profile outlive its format, for one, and then cannot make it anew.
void warn_if_unusable(const std::string &text)
{
	try {
		parse(text);
	} catch (const Error &error) {
		fmt::print(stderr, "mrcctl: warning: apply will refuse this: {}\n", error.what());
	}
}

void save(Context &context)
{
	Arguments &args = context.args;
	std::string path = args.empty() || args.peek() == "dev" ? "-" : args.word("FILE");
	const char *only = args.accept("dev") ? args.name("DEV") : nullptr;
	Config config;

	args.expect_end();
	if (context.format.json)
		throw UsageError("save writes only YAML");
	for (const mrcnl_dev &dev : context.kernel.list(mrcnl_list_devs, only))
		config.push_back(read_device(context.kernel, dev.dev));
	if (config.empty())
		throw std::runtime_error("there is no MRC device to save");

	std::string text = to_yaml(config);

	warn_if_unusable(text);
	catch_interrupts();
	if (path == "-")
		fmt::print("{}", text);
	else
		replace_file(path, text);
}

constexpr Verb apply_verbs[] = {
	{ "", "FILE [--dry-run] [--check] [--allow-overlap]",
	  "Make the devices that FILE names match it, and list the changes. After a refusal\n"
	  "nothing has changed. \"-\" is the standard input. --dry-run only lists the changes;\n"
	  "--check only checks the file, and needs no device. A device that is missing is made\n"
	  "if the file gives its netdev. If that is missing too, the other devices are still set\n"
	  "up, and the exit status is 1. A plane whose netdev is missing waits for it.\n"
	  "Patches that write the same bit are refused, unless you say --allow-overlap.",
	  apply },
};

constexpr Verb save_verbs[] = {
	{ "", "[FILE] [dev DEV]",
	  "Write all that is set in one device, or in all, in the form that apply reads.\n"
	  "Without FILE, print it.",
	  save },
};

} // namespace
} // namespace config

const Object apply_object = { "apply", "configure devices from a file", config::apply_verbs };
const Object save_object = { "save", "write the configuration to a file", config::save_verbs };

} // namespace mrcctl
