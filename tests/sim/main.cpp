// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrc-sim: the command line.
#include <fstream>
#include <mutex>
#include <thread>

#include <fmt/format.h>

#include "experiments.h"
#include "lab_command.h"
#include "random_run.h"

namespace {

using namespace sim;

void write_json(const std::string &path, const Json &json)
{
	if (!path.empty() && !(std::ofstream(path) << json.dump() << std::endl))
		throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

class RandomCommand {
public:
	explicit RandomCommand(CLI::App &app)
	{
		CLI::App &command =
			*app.add_subcommand("random", "Check seeded runs with every fault");

		command.add_option("--first", next_, "seed");
		command.add_option("--count", count_, "of seeds")->check(CLI::PositiveNumber);
		command.add_option("--jobs", jobs_, "threads")->check(CLI::Range(1, 1024));
		command.add_flag("--only-writes", only_writes_,
				 "no other operation, and no failure");
		command.add_option("--output", output_, "write JSON to this file");
		command.callback([this] { run(); });
	}

private:
	void work(u64 end)
	{
		for (std::unique_lock lock(mutex_); next_ != end;) {
			const u64 seed = next_++;

			lock.unlock();
			try {
				const RandomRun run = run_random(seed, only_writes_);

				lock.lock();
				packets_ += run.packets;
				events_.add(run.events);
			} catch (const Violation &violation) {
				lock.lock();
				failed_.push_back(seed);
				fmt::print("seed {} broke the rule: {}\n", seed, violation.what());
			}
		}
	}

	void run()
	{
		std::vector<std::jthread> workers;
		const u64 first = next_;

		for (unsigned i = 0; i < jobs_; i++)
			workers.emplace_back([this, first] { work(first + count_); });
		workers.clear();
		fmt::print("{} seeds from {}, {} packets: {} failed\n", count_, first, packets_,
			   failed_.size());
		write_json(output_, { { "first", first },
				      { "count", count_ },
				      { "packets", packets_ },
				      { "failed", failed_ },
				      { "counters", counters_of(events_) } });
		if (!failed_.empty())
			throw CLI::RuntimeError();
	}

	u64 next_ = 1, count_ = 1, packets_ = 0;
	unsigned jobs_ = 1;
	bool only_writes_ = false;
	std::string output_;
	std::mutex mutex_;
	std::vector<u64> failed_;
	Events events_;
};

std::string target_of(const Figure &figure)
{
	if (figure.goal == Figure::Goal::none)
		return "";
	return fmt::format("{} {:.4g}{}",
			   figure.goal == Figure::Goal::below ? "<" : ">=", figure.target,
			   figure.unit);
}

Json describe(const Report &report)
{
	Json figures = Json::array(), series = Json::object();

	for (const Figure &figure : report.figures)
		figures.push_back({ { "name", figure.name },
				    { "value", figure.value },
				    { "unit", figure.unit },
				    { "target", target_of(figure) },
				    { "met", figure.met() } });
	for (const Series &line : report.plot.series)
		series[line.name] = line.points;
	return { { "figures", figures },
		 { "plot",
		   { { "title", report.plot.title },
		     { "x_label", report.plot.x_label },
		     { "y_label", report.plot.y_label },
		     { "series", series } } } };
}

class ExperimentsCommand {
public:
	explicit ExperimentsCommand(CLI::App &app)
	{
		CLI::App &command = *app.add_subcommand("experiments",
							"Run the experiments that the docs report");

		for (const Experiment &experiment : experiments())
			names_.emplace_back(experiment.name);
		command.add_option("name", names_, "all, if none is given")
			->check(CLI::IsMember(std::vector(names_)))
			->default_str("");
		command.add_option("--seed", seed_, "replays a run");
		command.add_option("--output", output_, "write JSON to this file");
		command.callback([this] { run(); });
	}

private:
	void run() const
	{
		Json results = Json::object();
		bool met = true;

		for (const Experiment &experiment : experiments()) {
			if (std::find(names_.begin(), names_.end(), experiment.name) ==
			    names_.end())
				continue;

			const Report report = experiment.run(seed_);

			for (const Figure &figure : report.figures) {
				fmt::print("{:<17} {:<52} {:>7.4g}{:<2} {}{}\n", experiment.name,
					   figure.name, figure.value, figure.unit,
					   target_of(figure), figure.met() ? "" : "  MISSED");
				met &= figure.met();
			}
			std::fflush(stdout);
			results[experiment.name] = describe(report);
		}
		write_json(output_, { { "seed", seed_ }, { "experiments", results } });
		if (!met)
			throw CLI::RuntimeError();
	}

	std::vector<std::string> names_;
	std::string output_;
	u64 seed_ = 1;
};

} // namespace

int main(int argc, char **argv)
{
	CLI::App app("Runs the driver's protocol code on a simulated fabric.", "mrc-sim");

	app.option_defaults()->always_capture_default();
	app.require_subcommand(1);

	ExperimentsCommand experiments(app);
	RandomCommand random(app);
	LabCommand flow(app, "flow", "One flow from host 0 to host 1");
	LabCommand incast(app, "incast", "Several flows to host 0");
	LabCommand permutation(app, "permutation",
			       "Each host sends to one other, in a random ring");
	LabCommand spine(app, "silent-spine", "One flow; spine 0 of plane 1 drops everything");
	LabCommand plane(app, "plane-down", "One flow; one end loses plane 1");

	try {
		app.parse(argc, argv);
	} catch (const CLI::ParseError &error) {
		return app.exit(error);
	} catch (const std::exception &error) {
		fmt::print(stderr, "mrc-sim: {}\n", error.what());
		return 1;
	}
}
