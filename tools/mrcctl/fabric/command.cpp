// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl fabric.
#include <csignal>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "command.h"
#include "document.h"
#include "file.h"
#include "files.h"
#include "interrupt.h"

namespace mrcctl {
namespace fabric {
namespace {

namespace fs = std::filesystem;

// A folder that was missing or empty. Unless keep() is called, it is left as it was found.
class Output {
public:
	explicit Output(const fs::path &root) : root_(root)
	{
		if (fs::exists(root) && !(fs::is_directory(root) && fs::is_empty(root)))
			throw std::runtime_error(fmt::format(
				"{} exists and is not an empty folder; remove it, or name another",
				root.string()));
		if (make_folder(root))
			made_.insert(root);
	}

	Output(const Output &) = delete;
	Output &operator=(const Output &) = delete;

	~Output()
	{
		std::error_code ignored;

		for (const fs::path &path : made_)
			fs::remove_all(path, ignored);
	}

	void write(const fs::path &name, std::string_view content)
	{
		fs::path path = root_ / name;

		if (interrupted())
			throw std::runtime_error("interrupted; nothing was written");
		if (path.parent_path() != folder_ || !name.has_parent_path()) {
			made_.insert(root_ / *name.begin());
			make_folder(folder_ = path.parent_path());
		}
		config::create_file(path, content, name.extension() == ".sh");
	}

	void keep()
	{
		made_.clear();
	}

private:
	static bool make_folder(const fs::path &path)
	{
		std::error_code error;
		bool made = fs::create_directories(path, error);

		if (error)
			throw std::system_error(error, "cannot make " + path.string());
		return made;
	}

	fs::path root_, folder_;
	std::set<fs::path> made_;
};

void report(const Design &design, Format format)
{
	uint64_t hosts = design.hosts.size(), planes = design.planes;

	print({ { Line{ { "hosts", hosts },
			{ "switches", planes * (design.leaves + design.spines) },
			{ "cables",
			  planes * (hosts + uint64_t{ design.leaves } * design.spines) } } } },
	      format);
}

void run_generate(Context &context)
{
	const char *file = context.args.word("FILE"), *folder = context.args.word("DIR");

	context.args.expect_end();

	Design design = parse(config::read_file(file, config::max_file_size));

	catch_interrupts();
	std::signal(SIGXFSZ, SIG_IGN);

	Output output(folder);

	generate(design, [&](const std::string &path, std::string_view content) {
		output.write(path, content);
	});
	output.keep();
	report(design, context.format);
}

void run_check(Context &context)
{
	const char *file = context.args.word("FILE");

	context.args.expect_end();
	report(parse(config::read_file(file, config::max_file_size)), context.format);
}

constexpr Verb verbs[] = {
	{ "generate", "FILE DIR",
	  "Write the set-up of every host and switch of the fabric that FILE describes, a cabling\n"
	  "list and a picture into DIR, which must be new or empty. It needs no device or privilege.\n"
	  "The files for SONiC have not been tried on a switch.",
	  run_generate },
	{ "check", "FILE", "Only check the file, and count what it describes.", run_check },
};

} // namespace
} // namespace fabric

const Object fabric_object = { "fabric", "set a whole fabric up from one file", fabric::verbs };

} // namespace mrcctl
