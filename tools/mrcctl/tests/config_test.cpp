// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The reader, the writer and the planner, with no device.
#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "document.h"
#include "output.h"
#include "plan.h"
#include "writer.h"

namespace mrcctl::config {
namespace {

const std::string sample = R"(version: 1
devices:
  - dev: mrc0
    udp-port: 4971
    port-high: on
    planes:
      - {plane: 1, netdev: eth1}
      - {plane: 2, netdev: eth2, denied: on}
    formats:
      - {id: 1, mode: udp, slots: [6, 10]}
      - {id: 2, mode: srv6, slots: [128, 128]}
    profiles:
      - id: 1
        mode: generated
        format: 1
        count: 8
        fields:
          - {width: 6, init: 0x30, mask: 0xf, max: 3}
        denied: [1/0x2]
      - id: 2
        mode: explicit
        format: 2
        evs:
          - "1/fcbb:bb00:1100::,fcbb:bb00:3101::"
          - {ev: "2/fcbb:bb00:1200::", denied: on}
    cc:
      - {id: 1, algorithm: nscc, base-rtt: 12us, max-cwnd: 64KiB, gamma: 0.75}
    routes:
      - {prefix: "fd00:2::/64", profile: 2}
      - prefix: fd00:1::/64
        profile: 1
        cc: 1
        template: "fcbb:bb00:1000::"
        patches:
          - {from: peer, width: 8, offset: 40, add: -1}
)";

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
	if (text.find(from) == std::string::npos)
		ADD_FAILURE() << "the text has no " << from;
	for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
		text.replace(at, from.size(), to);
	return text;
}

std::string repeated(std::string_view part, size_t count)
{
	std::string text;

	while (count--)
		text += part;
	return text;
}

std::string widened(std::string_view text, size_t size, bool big_endian)
{
	std::string wide(text.size() * size, '\0');

	for (size_t i = 0; i < text.size(); i++)
		wide[i * size + (big_endian ? size - 1 : 0)] = text[i];
	return wide;
}

// The file as save would write it, or the error.
std::string meaning(std::string_view text)
{
	try {
		return to_yaml(parse(text));
	} catch (const Error &error) {
		return error.what();
	}
}

void expect_error(std::string_view text, std::string_view start)
{
	EXPECT_EQ(meaning(text).substr(0, start.size()), start);
}

std::string steps(const std::string &from, const std::string &to, std::vector<mrcnl_qp> qps = {})
{
	Config wanted = parse(to);
	std::string list;

	try {
		for (const Step &step : plan(parse(from).at(0), wanted.at(0), qps))
			list += step.action + " " + step.object + " " + step.name + "; ";
	} catch (const Error &error) {
		return error.what();
	}
	return list;
}

TEST(Reader, TakesPatchesThatOverlapOnlyWhenTold)
{
	const std::string stored = sample + "          - {from: ev, width: 4, offset: 46}\n";
	const std::string saved = to_yaml(parse(stored, true));
	const auto patches = parse(saved).at(0).routes.at("fd00:1::/64").patches;

	expect_error(stored, "line 36: the patch writes bits 46 to 49");
	EXPECT_EQ(meaning(stored + "        overlap: on\n"), saved);
	ASSERT_EQ(patches.count, 2U);
	EXPECT_EQ(patches.items[0].offset, 40U);
	EXPECT_EQ(patches.items[1].offset, 46U);
	EXPECT_THROW(parse(stored + "        overlap: off\n", true), Error);
	EXPECT_EQ(meaning(replaced(stored, "46", "48")).find("overlap"), std::string::npos);
}

TEST(Reader, GivesEachValue)
{
	Device device = parse(sample).at(0);
	const Profile &generated = device.profiles.at(1), &listed = device.profiles.at(2);
	const Route &route = device.routes.at("fd00:1::/64");

	EXPECT_EQ(device.udp_port, 4971U);
	EXPECT_EQ(device.dscp_control, 48U);
	EXPECT_TRUE(device.port_high && !device.sender_first);
	EXPECT_TRUE(!device.planes.at(1).denied && device.planes.at(2).denied);
	EXPECT_EQ(generated.fields.items[0].init, 0x30U);
	EXPECT_EQ(generated.evs.at(0).value[0], 0x20);
	EXPECT_EQ(listed.count, 2U);
	EXPECT_EQ(listed.evs.at(0).value[20], 0x31);
	EXPECT_TRUE(!listed.evs.at(0).denied && listed.evs.at(1).denied);
	EXPECT_EQ(device.ccs.at(1).base_rtt, 12000U);
	EXPECT_EQ(device.ccs.at(1).gamma, 49152U);
	EXPECT_EQ(route.patches.items[0].add, -1);
	EXPECT_EQ(route.line, 30);
}

// Files that are in use rely on these, so a change to the spec must not move them.
TEST(Reader, VersionOneKeepsItsDefaults)
{
	Config config = parse("{version: 1, devices: [{dev: a, planes: []}]}");
	const Profile profile = parse(sample).at(0).profiles.at(1);

	EXPECT_EQ(join(wire_lines(config.at(0)), ", "),
		  "udp-port: 4791, dscp-no-trim: 0, dscp-trimmable: 26, dscp-retransmit: 27, "
		  "dscp-trimmed: 49, dscp-trimmed-lasthop: 50, dscp-control: 48, port-high: off, "
		  "sender-first: off, bitmap-msb-first: off, msn-from-zero: off, "
		  "check-control-pkey: off, max-wimm: 32");
	EXPECT_TRUE(is_online(profile));
	EXPECT_EQ(profile.events, 3U);
}

TEST(Reader, EncodingsAndLineEndsDoNotMatter)
{
	std::string crlf = replaced(sample, "\n", "\r\n"), clean = to_yaml(parse(sample));

	for (const std::string &text :
	     { "\xef\xbb\xbf" + sample, crlf, replaced(sample, "\n", "\r"), crlf + "\x1a",
	       "\xff\xfe" + widened(crlf, 2, false), "\xfe\xff" + widened(crlf, 2, true),
	       widened(crlf + "\x1a", 2, false), widened(sample, 2, false),
	       widened(sample, 4, false), widened(sample, 4, true),
	       "# caf\xe9\n---\n" + sample + "---\n", replaced(sample, "\n", " \t\n\n"),
	       sample.substr(0, sample.size() - 1) })
		EXPECT_EQ(meaning(text), clean);
	expect_error("\xff\xfe" + widened(replaced(crlf, "cc: 1", "c: 1"), 2, false), "line 32: ");
	expect_error("\xff\xfe" + widened(sample, 2, false) + "x", "line 36: this is not valid");
	expect_error(std::string(4096, '\0'), "line 1: control character 0x00");
	EXPECT_EQ(meaning(widened(replaced(sample, ": ", ":\xa0"), 2, false)), clean);
	EXPECT_EQ(meaning(widened(replaced("#\n" + sample, "\n", "\r"), 2, true)), clean);
	// A comment in Cyrillic, whose bytes would be control characters in UTF-8.
	EXPECT_EQ(meaning("\xff\xfe" + widened("#", 2, false) + "\x14\x04\x0d\x04" +
			  widened("\n" + sample, 2, false)),
		  clean);
	EXPECT_EQ(meaning("\xff\xfe" + widened("#", 2, false) + "\x14\x04" +
			  widened(replaced("\n" + sample, "\n", "\r"), 2, false)),
		  clean);
}

TEST(Reader, SpellingsDoNotMatter)
{
	const std::pair<const char *, const char *> spellings[] = {
		{ "udp-port: 4971", "UDP_Port: '0X136B'" },
		{ ": on", ": True" },
		{ ": ", ":\u00a0" },
		{ "generated", "GENERATED" },
		{ "0x30", "48" },
		{ "[6, 10]", "\"6,10\"" },
		{ "12us", "0.012 ms" },
		{ "12us", "12\u00b5s" },
		{ "64KiB", "65536" },
		{ "0.75", "75%" },
		{ "fd00:1::/64", "FD00:0001:0::/64" },
		{ "[1/0x2]", "[1/2, \" 1/0x02 \"]" },
		{ "- {ev: \"2/fcbb:bb00:1200::\", denied: on}",
		  "- 2/fcbb:bb00:1200::0\n        denied: [2/fcbb:bb00:1200::0]" },
	};

	for (const auto &[from, to] : spellings)
		EXPECT_EQ(meaning(replaced(sample, from, to)), to_yaml(parse(sample))) << to;
}

TEST(Reader, AnchorsAndMergesAreShared)
{
	Config config = parse(replaced(sample, "  - dev: mrc0\n", "  - &first\n    dev: mrc0\n") +
			      "  - {<<: *first, dev: mrc1, udp-port: 7}\n");

	EXPECT_STREQ(config.at(1).dev, "mrc1");
	EXPECT_EQ(config.at(1).routes.size(), 2U);
	EXPECT_EQ(config.at(1).udp_port, 7U);
}

TEST(Reader, ErrorsNameTheirLine)
{
	const char *const cases[][3] = {
		{ "version: 1", "version: 2\nnew: 1", "line 1: the file has version 2" },
		{ "version: 1\n", "", "line 1: the file needs \"version\"" },
		{ "port-high", "port-low", "line 5: unknown key \"port-low\"" },
		{ "port-high: on", "UDP_PORT: 1",
		  "line 5: \"udp-port\" was already given in line 4" },
		{ "4971", "65536", "line 4: udp-port must be a number" },
		{ " 4971", "", "line 4: udp-port has no value" },
		{ "port-high", "make-netdev", "line 5: make-netdev needs \"netdev\"" },
		{ "port-high: on", "make-netdev: mrc", "line 5: make-netdev must be" },
		{ "port-high: on", "dscp-control: 49", "line 3: DSCP 49" },
		{ "plane: 2", "plane: 1", "line 8: plane 1 was already given in line 7" },
		{ "eth2", "eth1", "line 8: eth1 is already plane 1" },
		{ "eth2", "a-name-that-is-too-long", "line 8: netdev must be a name" },
		{ "[6, 10]", "[7, 10]", "line 10: the slots have 17 bits" },
		{ "format: 1", "format: 3", "line 13: the device has no format 3" },
		{ "udp, slots", "udp, state: offline, slots", "line 13: format 1 is offline" },
		{ "max: 3", "max: 16", "line 18: max needs more bits" },
		{ "1/0x2", "1/0x12", "line 19: the value of denied" },
		{ "1/0x2", "3/0x2", "line 19: the device has no plane 3" },
		{ "format: 2", "format: 2\n        count: 3", "line 23: count is 3" },
		{ "\"1/fcbb:bb00:1100::,fcbb:bb00:3101::\"",
		  "1/fcbb::", "line 24: an address that" },
		{ "12us", "12", "line 27: base-rtt must be a time" },
		{ " base-rtt: 12us,", "", "line 27: nscc needs" },
		{ "fd00:2::/64", "10.0.0.0/8", "line 29: SRv6 and EVs of more" },
		{ "fd00:2::/64", "fd00:1:0::/64", "line 30: route fd00:1::/64 was already" },
		{ "\"fcbb:bb00:1000::\"",
		  "fcbb::", "line 33: bad YAML: illegal map value; an address" },
		{ "offset: 40", "offset: 121", "line 35: the patch lies beyond" },
		{ "add: -1}", "add: -1}\n          - {from: ev, width: 4, offset: 47}",
		  "line 36: the patch writes bits 47 to 50, and an earlier one writes bits 40 to 47" },
		{ "    cc:\n", "\x04    cc:\n", "line 26: control character" },
		{ "    cc:\n", "---\n    cc:\n", "line 27: a second YAML document" },
	};

	for (const auto &[from, to, error] : cases)
		expect_error(replaced(sample, from, to), error);
	expect_error("```yaml\n" + sample, "line 1: bad YAML: unknown token; remove the fences");
	expect_error("# nothing\n", "the file is empty");
	expect_error("version: 1\ndevices:\n  - dev: mrc0\n", "line 3: a device needs \"planes\"");
	expect_error(sample + "  - {dev: mrc0, planes: []}", "line 36: device mrc0 was already");
}

TEST(Reader, RefusesWhatHasNoBound)
{
	std::string laughs = "a: &a [x, x, x, x]\n", chain = "a: &a x\n";

	for (char name = 'b'; name <= 'z'; name++)
		laughs += std::string{ name, ':', ' ', '&', name, ' ', '[' } +
			  repeated(std::string{ '*', static_cast<char>(name - 1), ',' }, 8) + "]\n";
	chain += repeated("b: &b [*a]\na: &a [*b]\n", 100);

	expect_error(sample + std::string(max_file_size, '\n'), "the file is larger than 16 MiB");
	expect_error(std::string(max_file_size, '['), "more than 500000 brackets");
	expect_error(repeated("[", 1000) + repeated("]", 1000), "line 1: nested more than");
	expect_error(repeated("- ", 1'000'000), "line 1: nested more than");
	expect_error(chain, "line 32: nested more than");
	expect_error(laughs, "line 8: too many values");
	expect_error("a: &a [*a]", "line 1: an alias stands inside");
	expect_error(",", "the file is empty");
}

TEST(Reader, DamageGivesAnErrorOrAFileThatSurvivesSaving)
{
	constexpr std::string_view marks = "[]{}:,-&*!|>'\"#\n 09x";
	std::mt19937 random(1);
	unsigned accepted = 0;

	for (int round = 0; round < 1000; round++) {
		std::string text = sample;

		text[random() % text.size()] = marks[random() % marks.size()];

		std::string saved = meaning(text);

		if (saved.starts_with("version:")) {
			accepted++;
			EXPECT_EQ(meaning(saved), saved) << text;
		}
	}
	EXPECT_GT(accepted, 0U);
}

TEST(Writer, KeepsEverything)
{
	std::string odd = replaced(replaced(sample, "eth1", "\"null\""), "eth2", "'#\"a\\,'");

	for (const std::string &text : { sample, odd })
		EXPECT_EQ(steps(text, meaning(text)), "");
	EXPECT_EQ(parse(meaning(odd)).at(0).planes.at(2).netdev, "#\"a\\,");
}

TEST(Writer, KeepsWhetherToMakeTheNetdev)
{
	std::string named = replaced(sample, "port-high: on", "netdev: ep");
	std::string made = replaced(named, "udp-port: 4971", "Make_Netdev: yes");

	EXPECT_FALSE(parse(meaning(named)).at(0).own_netdev);
	EXPECT_TRUE(parse(meaning(made)).at(0).own_netdev);
}

TEST(Planner, TouchesOnlyWhatDiffers)
{
	const char *const cases[][3] = {
		{ "4971", "4791", "change dev mrc0; " },
		{ "12us", "13us", "change cc 1; " },
		{ "1/0x2", "1/0x3", "change denials 1; " },
		{ "::\", denied: on", "::\"", "change profile 2; " },
		{ "add: -1", "add: 1", "change route fd00:1::/64; " },
		{ "eth2, denied: on", "eth2", "allow plane 2; change denials 1; " },
		{ "fd00:2::", "fd00:3::", "add route fd00:3::/64; delete route fd00:2::/64; " },
		{ "count: 8", "count: 6",
		  "delete route fd00:1::/64; offline profile 1; change profile 1; change denials 1; "
		  "add route fd00:1::/64; " },
		{ "[128, 128]", "[128, 64, 64]",
		  "delete route fd00:2::/64; offline profile 2; offline format 2; change format 2; "
		  "change profile 2; add route fd00:2::/64; " },
	};

	for (const auto &[from, to, expected] : cases)
		EXPECT_EQ(steps(sample, replaced(sample, from, to)), expected);
}

TEST(Planner, SparesWhatAQpUses)
{
	mrcnl_qp qp{};

	qp.qpn = 7;
	qp.profile = 1;
	EXPECT_EQ(steps(sample, replaced(sample, "count: 8", "count: 8\n        seed: 5"), { qp }),
		  "change profile 1; change denials 1; ");
	EXPECT_TRUE(steps(sample, replaced(sample, "count: 8", "count: 6"), { qp })
			    .starts_with("line 13: profile 1 would have to go offline, but QP 7"));
}

TEST(Planner, MakesRoomInAFullDevice)
{
	auto full = [](size_t first) {
		std::string text = "version: 1\ndevices:\n- dev: mrc0\n  planes: []\n  cc:\n";

		for (size_t id = first; id < first + MRCNL_MAX_PROFILES; id++)
			text += "  - {algorithm: none, id: " + std::to_string(id) + "}\n";
		return text;
	};

	EXPECT_EQ(steps(full(1), full(2)), "delete cc 1; add cc 257; ");
}

} // namespace
} // namespace mrcctl::config
