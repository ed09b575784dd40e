// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The fabric file, and what is made of it besides paths.
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "network.h"

namespace mrcctl::model {
namespace {

using nlohmann::json;

const std::string least =
	"version: 1\nmode: srv6\nplanes: 2\nleaves: 3\nspines: 2\nhosts-per-leaf: 2\n";

std::string with(std::string_view from, std::string_view to, std::string text = least)
{
	return text.replace(text.find(from), from.size(), to);
}

std::string refusal(const std::string &file)
{
	try {
		fabric::parse(file);
		return "accepted";
	} catch (const config::Error &error) {
		return error.what();
	}
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

// What users have cabled and deployed must come out the same from every later mrcctl.
TEST(FabricFile, Version1KeepsItsDefaults)
{
	Files files = generate(least);

	EXPECT_EQ(files.size(), 6 * 5 + 10 * 5 + 2U);
	EXPECT_HAS(files["cabling.csv"], "\n2,p2l1,swp4,p2s1,swp2,Ethernet24,Ethernet8\n");
	EXPECT_HAS(files["cabling.csv"], "\n2,h5,eth2,p2l2,swp2,,Ethernet8\n");
	EXPECT_HAS(files["hosts/h5/50-mrc-ep.network"], "Address=fd00:1::2:2/64\n");
	EXPECT_HAS(files["hosts/h5/50-mrc-eth2.network"], "MTUBytes=9000\n");
	EXPECT_HAS(files["hosts/h5/mrc.yaml"], "dev: mrc0\n    netdev: ep\n    make-netdev: on\n");
	EXPECT_HAS(files["hosts/h5/mrc.yaml"], "template: \"fcbb:bb00:4002:8000:4000:c000::\"");
	EXPECT_HAS(files["switches/p2l2/setup.sh"], "fcbb:bb00:c801::/48 via fe80::2 dev swp2\n");
}

TEST(FabricFile, GrowingRenumbersNothing)
{
	Files small = generate(least), large = generate(with("leaves: 3", "leaves: 300"));

	for (const char *path :
	     { "hosts/h5/mrc.yaml", "hosts/h5/setup.sh", "switches/p2l2/setup.sh" })
		EXPECT_EQ(small.at(path), large.at(path));
}

TEST(FabricFile, IsReadAsPeopleSaveAndTypeIt)
{
	std::string file = least + "rate: 400gbit\ntrimming: on\n", windows = "\xff\xfe";

	for (char c : file)
		windows += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{ c, 0 };
	for (const std::string &same :
	     { windows, "\xef\xbb\xbf---\n# ours\n" + file,
	       with("hosts-per-leaf: 2", "Hosts_Per_Leaf: \"0x2\"", file),
	       with("srv6", "SRv6", file), with("400gbit", "400 Gb/s", file),
	       with("400gbit", "400G", file), with("400gbit", "0.4Tbps", file),
	       with("400gbit", "400GbE", file), with(": on", ": Yes", file) })
		EXPECT_TRUE(generate(same) == generate(file)) << same;
}

TEST(FabricFile, WhatCannotWorkIsRefusedWithItsLineAndCause)
{
	const std::pair<std::string, const char *> cases[] = {
		{ with("version: 1", "version: 2\nracks: 4"), "line 1: the file has version 2" },
		{ with("mode: srv6\n", ""), "needs \"mode\"" },
		{ with("planes: 2", "planes: 17"), "line 3: planes must be a number from 1 to 16" },
		{ with("spines: 2", "spines: 0"), "line 5: spines must be" },
		{ with("spines: 2", "spines: 1000", with("planes: 2", "planes: 8")),
		  "line 5: 8 planes of 1000 spines" },
		{ with("leaves: 3", "leaves: 1024", with("leaf: 2", "leaf: 1024")),
		  "line 6: that makes 1048576 hosts" },
		{ least + "leafs: 2", "line 7: unknown key \"leafs\"" },
		{ least + "hosts: 7", "line 7: 7 hosts do not fit" },
		{ least + "hosts: []", "line 7: hosts lists none" },
		{ least + "hosts:\n- a\n- a",
		  "line 9: two hosts or switches would be called \"a\"" },
		{ least + "hosts:\n- p1s0", "line 8: two hosts or switches" },
		{ least + "hosts:\n- leaf: 1\n- leaf: 1\n- leaf: 1",
		  "line 10: leaf 1 has no room" },
		{ least + "hosts:\n- {leaf: 3}", "line 8: leaf must be a number from 0 to 2" },
		{ least + "hosts:\n- {leaf: 1, downlink: 0}\n- {leaf: 1, downlink: 0}",
		  "line 9: downlink 0 of leaf 1 was already given in line 8" },
		{ least + "hosts:\n- {downlink: 1}", "line 8: a downlink needs" },
		{ least + "hosts:\n- ports: [a]", "line 8: ports lists 1" },
		{ least + "hosts:\n- ports: [a, a]", "line 8: two netdevs of h0" },
		{ least + "hosts:\n- address: fd00:2::1", "line 8: fd00:2::1 is outside" },
		{ least + "hosts:\n- name: a\n  address: fd00:2::1",
		  "line 9: fd00:2::1 is outside" },
		{ least + "hosts:\n- name: a\n  netdev: lo", "line 9: a netdev cannot be called" },
		{ least + "hosts: [\"a\\uFFFE\"]", "line 7: a name is not UTF-8 text" },
		{ least + "hosts:\n- a\n- address: fd00:1::1",
		  "line 9: fd00:1::1 is also the address of the host in line 8" },
		{ with("srv6", "ecmp") + "addresses: 10.0.0.0/24\nhosts: [address: 10.0.0.255]",
		  "line 8: 10.0.0.255 stands for all" },
		{ least + "addresses: 10.0.0.0/8", "line 7: SRv6 needs IPv6" },
		{ least + "addresses: fd00::/126", "line 7: fd00::/126 has no room" },
		{ least + "addresses: fe80::/64", "line 7: addresses must not overlap fe80::/10" },
		{ least + "addresses: fcbb:bb00:1::/64",
		  "line 7: the hosts' addresses, fcbb:bb00:1::/64, overlap" },
		{ with("srv6", "ecmp") + "srv6: {srh: copy}",
		  "line 7: these settings need \"mode: srv6\"" },
		{ least + "srv6:\n  block: fcbb:bb00::/48", "line 8: block must be" },
		{ least + "srv6:\n  block: fcbb::/32", "line 8: the last 16 bits" },
		{ least + "srv6:\n  usids:\n    leaf: 0x8000",
		  "line 9: the spine uSIDs, 0x8000 to 0xbfff, overlap the leaf" },
		{ least + "srv6:\n  usids:\n    leaf: 0x4001",
		  "line 9: the leaf uSIDs must start at a multiple of 0x4000" },
		{ least + "srv6:\n  usids:\n    plane-shift: 1",
		  "line 9: a plane-shift of 1 leaves room for only 2" },
		{ with("leaves: 3", "leaves: 200") + "srv6: {paths: list}",
		  "line 7: listed paths need a profile" },
		{ least + "mtu: 1000", "line 7: mtu must be a number from 1280" },
		{ least + "rate: 100", "line 7: rate must be a rate in bits" },
		{ least + "rate: 10GB/s", "line 7: rate must be a rate in bits" },
		{ least + "ecn:\n  min: 90KB\n  max: 80KB", "line 9: max must be above min" },
		{ least + "ecn: {min: 20, max: 80}", "line 7: min is less than one packet" },
		{ least + "names:\n  leaf: leaf{n}",
		  "line 8: two hosts or switches would be called \"leaf0\"" },
		{ least + "names:\n  host: h{rack}",
		  "line 8: host may use {n}, {leaf}, {downlink}, but not {rack}" },
		{ least + "names:\n  host: h{n", "line 8: host has a brace" },
		{ least + "names:\n  host: {n}",
		  "line 8: host must be a name; one that starts with \"{\" needs quotes" },
		{ least + "names:\n  host: ../h{n}", "line 8: a name is also a folder's" },
		{ least + "names:\n  host: \"a\\nreboot {n}\"",
		  "line 8: a name is also a folder's" },
		{ least + "names:\n  host: =h{n}", "line 8: the name \"=h0\" must start" },
		{ least + "names:\n  host: caf\xe9{n}", "line 8: a name is not UTF-8" },
		{ least + "ports:\n  host: eth0",
		  "line 8: two netdevs of h0 would be called \"eth0\"" },
		{ least + "ports:\n  host: a;b{plane}",
		  "line 8: \"a;b1\" must be a letter or digit" },
		{ least + "ports:\n  switch: a-very-long-name{n}", "at most 14 letters" },
		{ least + "ports: {switch: \"{peer}\"}\nhosts: [$(id)]", "line 8: the name" },
		{ least + "ports: {switch: \"{peer}\"}\nhosts: [a$(id)]",
		  "line 7: \"a$(id)\" must be" },
	};

	for (const auto &[file, message] : cases)
		EXPECT_HAS(refusal(file), message);
}

TEST(FabricFile, NamesFollowTheirPatterns)
{
	Files files = generate(
		least + "names: {host: \"r{leaf+1:2}n{downlink}\", spine: \"t1-{plane}-{n}\"}\n"
			"ports: {host: \"enp{plane*16+1}s0\", sonic: \"Ethernet{n*4}\"}");

	EXPECT_HAS(files["cabling.csv"], "\n2,r03n1,enp33s0,p2l2,swp2,,Ethernet4\n");
	EXPECT_TRUE(files.contains("switches/t1-2-1/setup.sh"));
}

TEST(FabricFile, NamesStayText)
{
	const std::string name = "a \"b\", <c> & $(d) `e` 'f' \u00e9\\";
	Files files = generate(least + "hosts: [" + json(name).dump() +
			       "]\nnames:\n  leaf: " + json(name + "{plane}{n}").dump());

	EXPECT_HAS(files["cabling.csv"], "\n1,\"a \"\"b\"\", <c> & $(d) `e` 'f' \u00e9\\\",eth1,");
	EXPECT_HAS(files["fabric.svg"], ">a \"b\", &#60;c&#62; &#38; $(d) `e` 'f' \u00e9\\</text>");
	EXPECT_TRUE(files.contains("hosts/" + name + "/setup.sh"));
	for (const auto &[path, text] : files) {
		for (std::string_view line : split(text, '\n')) {
			if (path.find('/') != std::string::npos && line.find("$(d)") != line.npos) {
				EXPECT_TRUE(line.starts_with("# ") && line.ends_with('.'))
					<< path << line;
			}
		}
	}
}

TEST(FabricFile, SonicGetsTheQueuesThatWereAskedFor)
{
	auto config = [](const std::string &more) {
		return json::parse(generate(least + more).at("switches/p1s0/config_db.json"));
	};
	json db = config("ecn: {min: 30KB, max: 120KB}\ntrimming: on\nmtu: 4300");

	EXPECT_EQ(db["WRED_PROFILE"]["MRC"]["green_min_threshold"], "30000");
	EXPECT_EQ(db["QUEUE"]["Ethernet16|1"]["wred_profile"], "MRC");
	EXPECT_EQ(db["DSCP_TO_TC_MAP"]["MRC"]["49"],
		  db["SWITCH_TRIMMING"]["GLOBAL"]["queue_index"]);
	EXPECT_EQ(db["BUFFER_QUEUE"].size(), 3U);
	EXPECT_EQ(db["PORT"]["Ethernet8"]["mtu"], "4300");
	EXPECT_EQ(db["SRV6_MY_LOCATORS"]["MRC"]["prefix"], "fcbb:bb00:8400::");

	// Four fifths of eight links, each of which holds 16,250 bytes and a packet.
	EXPECT_EQ(config("")["WRED_PROFILE"]["MRC"]["green_max_threshold"], "131059");
	db = config("ecn: off");
	EXPECT_FALSE(db.contains("WRED_PROFILE") || db.contains("SWITCH_TRIMMING"));
}

TEST(FabricFile, SaysWhatSonicLacksOrHasNotTried)
{
	Files files = generate(with("srv6", "stev"));

	EXPECT_FALSE(files.contains("switches/p1l0/config_db.json"));
	EXPECT_HAS(files["switches/p1l0/README"], "no table for Structured EV");
	EXPECT_HAS(generate(least)["switches/p1l0/README"], "NOT BEEN TRIED");
}

TEST(FabricFile, ASwitchHasAnotherIpv4SubnetOnEachPort)
{
	for (const auto &[path, text] : generate(with("srv6", "ecmp") + "addresses: 10.0.0.0/8")) {
		std::set<std::string> subnets;

		if (!path.ends_with(".json"))
			continue;

		json db = json::parse(text);

		for (const auto &[key, none] : db["INTERFACE"].items()) {
			if (!key.ends_with("/31"))
				continue;

			in6_addr address = parse_address("", split(split(key, '|')[1], '/')[0]);

			address.s6_addr[15] |= 1;
			subnets.insert(address_text(address));
		}
		EXPECT_EQ(subnets.size(), db["PORT"].size()) << path;
	}
}

TEST(FabricFile, ThePictureOfALargeFabricIsSmall)
{
	std::string picture = generate(with("leaves: 3", "leaves: 300"))["fabric.svg"];

	EXPECT_LT(picture.size(), 20'000U);
	EXPECT_HAS(picture, ">p2l299<");
	EXPECT_HAS(picture, ">h599<");
}

} // namespace
} // namespace mrcctl::model
