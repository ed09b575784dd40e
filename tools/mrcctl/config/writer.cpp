// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "writer.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "settings.h"

namespace mrcctl::config {
namespace {

std::string quote_if_needed(const std::string &text)
{
	auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '.' || c == '/'; };
	std::string quoted = "\"";

	if (!text.empty() && !same_word(text, "null") &&
	    std::ranges::all_of(text.substr(text.size() > 1 && text[0] == '-'), is_plain))
		return text;
	for (unsigned char c : text) {
		if (c < ' ' || c == '"' || c == '\\')
			quoted += fmt::format("\\x{:02x}", c);
		else
			quoted += static_cast<char>(c);
	}
	return quoted + '"';
}

std::string value_text(const Value &value)
{
	std::string text = to_text(value);
	Lines parts;

	for (std::string_view part : split(text, ','))
		parts.push_back(quote_if_needed(std::string(part)));
	return parts.size() == 1 ? parts[0] : "[" + join(parts, ", ") + "]";
}

// After `lines`, the settings that differ from `defaults` and those that a file must give.
template <typename Item>
Lines with_settings(Lines lines, const Item &item, const Item &defaults = defaults_of<Item>())
{
	for (const Setting<Item> &setting : settings_of<Item>()) {
		std::string text = value_text(setting.get(item));

		if (setting.required_in_file || text != value_text(setting.get(defaults)))
			lines.push_back(fmt::format("{}: {}", setting.name, text));
	}
	return lines;
}

Lines on_one_line(const Lines &pairs)
{
	return { "{" + join(pairs, ", ") + "}" };
}

void add_list(Lines &lines, const char *key, const std::vector<Lines> &items)
{
	if (!items.empty())
		lines.push_back(fmt::format("{}:", key));
	for (const Lines &item : items)
		for (const std::string &line : item)
			lines.push_back((&line == &item.front() ? "  - " : "    ") + line);
}

// A profile's fields, or a route's patches.
void add_parts(Lines &lines, const char *key, const auto &parts)
{
	std::vector<Lines> items;

	for (const auto &part : std::span(parts.items, parts.count))
		items.push_back(on_one_line(with_settings({}, part)));
	add_list(lines, key, items);
}

Lines with_evs(const Profile &profile, const Device &device)
{
	bool listed = profile.mode == MRC_PROFILE_MODE_EXPLICIT;
	unsigned bits = ev_bits(profile, device.format_of(profile));
	Lines lines = lines_of(profile);
	std::vector<Lines> items;

	for (const Ev &ev : profile.evs) {
		std::string text = quote_if_needed(ev_text(ev, bits));

		items.push_back(listed && ev.denied ? on_one_line({ "ev: " + text, "denied: on" }) :
						      Lines{ text });
	}
	add_list(lines, listed ? "evs" : "denied", items);
	return lines;
}

void add_planes(Lines &lines, const Device &device)
{
	std::vector<Lines> items;

	for (const auto &[number, plane] : device.planes) {
		Lines pairs = { fmt::format("plane: {}", number),
				"netdev: " + quote_if_needed(plane.netdev) };

		if (plane.denied)
			pairs.push_back("denied: on");
		items.push_back(on_one_line(pairs));
	}
	if (items.empty())
		lines.push_back("planes: []");
	add_list(lines, "planes", items);
}

std::vector<Lines> each(const auto &objects, auto describe)
{
	std::vector<Lines> items;

	for (const auto &[key, object] : objects)
		items.push_back(describe(object));
	return items;
}

Lines device_lines(const Device &device)
{
	auto plain = [](const auto &object) { return lines_of(object); };
	auto profile = [&](const Profile &object) { return with_evs(object, device); };
	Lines lines = wire_lines(device);

	if (device.own_netdev)
		lines.insert(lines.begin(), "make-netdev: on");
	if (*device.netdev)
		lines.insert(lines.begin(), "netdev: " + quote_if_needed(device.netdev));
	lines.insert(lines.begin(), "dev: " + quote_if_needed(device.dev));
	add_planes(lines, device);
	add_list(lines, "formats", each(device.formats, plain));
	add_list(lines, "profiles", each(device.profiles, profile));
	add_list(lines, "cc", each(device.ccs, plain));
	add_list(lines, "routes", each(device.routes, plain));
	return lines;
}

} // namespace

Lines wire_lines(const mrcnl_dev &dev)
{
	Lines lines;

	for (const Field &field : describe_settings(dev))
		lines.push_back(field.key + ": " + value_text(field.value));
	return lines;
}

Lines lines_of(const mrcnl_format &format)
{
	return on_one_line(with_settings({ fmt::format("id: {}", format.id) }, format));
}

Lines lines_of(const mrcnl_profile &profile)
{
	auto defaults = defaults_of<mrcnl_profile>();

	// Whoever edits the list should not have to keep a count as well.
	if (profile.mode == MRC_PROFILE_MODE_EXPLICIT)
		defaults.count = profile.count;

	Lines lines = with_settings({ fmt::format("id: {}", profile.id) }, profile, defaults);

	add_parts(lines, "fields", profile.fields);
	return lines;
}

Lines lines_of(const mrcnl_cc &cc)
{
	return with_settings({ fmt::format("id: {}", cc.id) }, cc);
}

Lines lines_of(const mrcnl_route &route)
{
	Lines lines = with_settings({ "prefix: " + quote_if_needed(prefix_text(prefix_of(route))) },
				    route);
	std::span patches(route.patches.items, route.patches.count);

	// A patch overlaps itself, so finding another means that an earlier one does too.
	if (std::ranges::any_of(patches, [&](const mrcnl_patch &patch) {
		    return find_overlap(patches, patch) != &patch;
	    }))
		lines.emplace_back("overlap: on");
	add_parts(lines, "patches", route.patches);
	return lines;
}

std::string to_yaml(const Config &config)
{
	Lines lines = { fmt::format("version: {}", version) };
	std::vector<Lines> devices;

	for (const Device &device : config)
		devices.push_back(device_lines(device));
	add_list(lines, "devices", devices);
	return join(lines, "\n") + '\n';
}

} // namespace mrcctl::config
