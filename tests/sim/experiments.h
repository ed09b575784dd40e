// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The experiments that the docs report, each with its targets. None tunes the QP.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace sim {

struct Figure {
	enum class Goal {
		none,
		at_least,
		below
	};

	std::string name;
	double value;
	const char *unit;
	Goal goal = Goal::none;
	double target = 0;

	bool met() const
	{
		return goal == Goal::none ||
		       (goal == Goal::at_least ? value >= target : value < target);
	}
};

struct Series {
	std::string name;
	std::vector<std::pair<double, double>> points;
};

struct Plot {
	std::string title, x_label, y_label;
	std::vector<Series> series;
};

struct Report {
	std::vector<Figure> figures;
	Plot plot; // may have no series
};

struct Experiment {
	const char *name;
	Report (*run)(unsigned long long seed);
	bool quick; // takes about a second at most
};

const std::vector<Experiment> &experiments();

} // namespace sim
