// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrc-sim's commands that run one scenario.
#pragma once

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "scenario.h"

namespace sim {

using Json = nlohmann::ordered_json;

Json counters_of(const Events &events);

// The set-up of one of the lab's experiments, in the lab's own terms or from a fabric file.
class LabCommand {
public:
	LabCommand(CLI::App &app, const std::string &name, const std::string &description);

private:
	void add_fabric_options(CLI::App &command);
	void add_traffic_options(CLI::App &command);
	void complete_topology();
	void take_file();
	void complete_traffic();
	void run();

	CLI::App &command_;
	std::string name_, file_, fabric_ = "clos", qp_ = "mrc", end_ = "sender";
	Scenario scenario_;
	double loss_percent_ = 0;
	unsigned senders_ = 3;
	bool ipv4_ = false, no_ecn_ = false, json_ = false;
};

} // namespace sim
