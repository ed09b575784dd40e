// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl: administers MRC devices. This file has the options, dispatch, help and errors.
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/core.h>

#include "command.h"
#include "complete.h"

namespace mrcctl {
namespace {

constexpr int exit_usage = 2;

// clang-format off
const Object *const objects[] = {
	&dev_object,
	&plane_object,
	&peer_object,
	&format_object,
	&profile_object,
	&ev_object,
	&cc_object,
	&route_object,
	&qp_object,
	&stats_object,
	&monitor_object,
	&probe_object,
	&map_object,
	&apply_object,
	&save_object,
	&fabric_object,
	&top_object,
	&doctor_object,
};
// clang-format on

void print_help()
{
	fmt::print("Usage: mrcctl [OPTION]... OBJECT [VERB [ARGUMENT]...]\n\nObjects:\n");
	for (const Object *object : objects)
		fmt::print("  {:15}{}\n", object->name, object->summary);
	fmt::print("\nOptions:\n"
		   "  -j, --json     print JSON\n"
		   "  -p, --pretty   indent the JSON\n"
		   "  -V, --version  print the version\n"
		   "  -h, --help     print help\n"
		   "\nAn object alone is shown. \"mrcctl OBJECT help\" lists its verbs.\n");
}

void print_help(const Object &object, std::span<const Verb> verbs)
{
	for (const Verb &verb : verbs) {
		std::string help;

		for (char c : std::string_view(verb.help))
			help += c == '\n' ? "\n    " : std::string(1, c);
		fmt::print("mrcctl {}{}{} {}\n    {}\n", object.name, *verb.name ? " " : "",
			   verb.name, verb.syntax, help);
	}
}

const Object &find_object(std::string_view name)
{
	for (const Object *object : objects)
		if (name == object->name)
			return *object;
	throw UsageError(fmt::format("unknown object \"{}\"", name));
}

const Verb &find_verb(const Object &object, std::string_view name)
{
	for (const Verb &verb : object.verbs)
		if (name == verb.name)
			return verb;
	throw UsageError(fmt::format("unknown verb \"{}\"", name));
}

// A command line, with the options taken out from wherever they stood.
class Invocation {
public:
	void parse(std::span<char *const> argv);
	int run();

	// The command as typed, and as far as it was understood.
	std::string command() const;
	std::string understood = "mrcctl";

private:
	void parse_option(std::string_view option);
	void dispatch(Context &context);

	std::vector<char *> words_;
	std::set<std::string_view> verb_options_;
	Format format_;
	bool help_ = false;
	bool version_ = false;
};

void Invocation::parse_option(std::string_view option)
{
	if (option == "-j" || option == "--json")
		format_.json = true;
	else if (option == "-p" || option == "--pretty")
		format_.pretty = true;
	else if (option == "-V" || option == "--version")
		version_ = true;
	else if (option == "-h" || option == "--help")
		help_ = true;
	else if (option.starts_with("--"))
		verb_options_.insert(option);
	else
		throw UsageError(fmt::format("unknown option \"{}\"", option));
}

void Invocation::parse(std::span<char *const> argv)
{
	bool options = true;

	for (char *argument : argv) {
		std::string_view word = argument;

		// A negative number is a bad value, which its command explains better.
		if (!options || !word.starts_with('-') || word == "-" ||
		    word.find_first_of("0123456789") == 1)
			words_.push_back(argument);
		else if (word == "--")
			options = false;
		else if (word.starts_with("--") || word.size() <= 2)
			parse_option(word);
		else
			for (char letter : word.substr(1))
				parse_option(std::string{ '-', letter });
	}
}

std::string Invocation::command() const
{
	return join({ words_.begin(), words_.end() }, " ");
}

void Invocation::dispatch(Context &context)
{
	Arguments &args = context.args;

	if (args.accept("complete"))
		return complete(context, objects);

	help_ |= args.accept("help");
	if (help_ && args.empty())
		return print_help();

	const Object &object = find_object(args.word("OBJECT"));

	understood += fmt::format(" {}", object.name);
	help_ |= args.accept("help");
	if (help_ && args.empty())
		return print_help(object, object.verbs);

	bool implied = args.empty() || !*object.verbs[0].name;
	const Verb &verb = implied ? object.verbs[0] : find_verb(object, args.word("VERB"));

	if (*verb.name)
		understood += fmt::format(" {}", verb.name);
	if (help_ || args.accept("help"))
		return print_help(object, { &verb, 1 });
	for (std::string_view option : verb_options_)
		if (!std::strstr(verb.syntax, fmt::format("[{}]", option).c_str()))
			throw UsageError(fmt::format("unknown option \"{}\"", option));
	verb.run(context);
}

int Invocation::run()
{
	Context context = { Arguments(words_), format_, {}, verb_options_ };

	if (version_)
		fmt::print("mrcctl {}\n", MRC_VERSION);
	else
		dispatch(context);
	if (std::fflush(stdout))
		throw std::system_error(errno, std::generic_category(), "cannot write the output");
	return context.exit_status;
}

} // namespace
} // namespace mrcctl

int main(int argc, char **argv)
{
	mrcctl::Invocation invocation;

	try {
		invocation.parse({ argv + 1, argv + argc });
		return invocation.run();
	} catch (const mrcctl::UsageError &error) {
		fmt::print(stderr, "mrcctl: {}\nTry \"{} help\".\n", error.what(),
			   invocation.understood);
		return mrcctl::exit_usage;
	} catch (const std::exception &error) {
		fmt::print(stderr, "mrcctl: {}: {}\n", invocation.command(), error.what());
		return EXIT_FAILURE;
	}
}
