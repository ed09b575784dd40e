// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "file.h"

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mrcctl::config {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;

template <typename Result>
Result check(Result result, const char *what)
{
	if (result < 0)
		throw std::system_error(errno, std::generic_category(), what);
	return result;
}

struct Descriptor {
	explicit Descriptor(int result, const char *what) : fd(check(result, what))
	{
	}

	Descriptor(const Descriptor &) = delete;
	Descriptor &operator=(const Descriptor &) = delete;

	~Descriptor()
	{
		close(fd);
	}

	const int fd;
};

void write_all(int fd, std::string_view content)
{
	while (!content.empty())
		content.remove_prefix(
			check(write(fd, content.data(), content.size()), "cannot write"));
}

// A link stays a link, even if what it names does not exist yet.
fs::path follow_links(fs::path path)
{
	for (int i = 0; i < max_links && fs::is_symlink(path); i++)
		path = path.parent_path() / fs::read_symlink(path);
	return path;
}

void inherit_access(int fd, const struct stat *old)
{
	mode_t mask = umask(0);

	umask(mask);
	// Only root may give a file away.
	if (old && fchown(fd, old->st_uid, old->st_gid) && errno != EPERM)
		check(-1, "cannot keep the owner");
	check(fchmod(fd, old ? old->st_mode & 07777 : 0666 & ~mask), "cannot set the mode");
}

} // namespace

std::string read_file(const std::string &path, size_t limit)
{
	Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC),
			"cannot open");
	std::string content;
	char buffer[65536];

	while (content.size() <= limit) {
		ssize_t size = check(read(file.fd, buffer, sizeof(buffer)), "cannot read");

		if (!size)
			break;
		content.append(buffer, size);
	}
	return content;
}

void replace_file(const std::string &path, std::string_view content)
{
	struct stat old;
	bool exists = !stat(path.c_str(), &old);

	if (exists || errno != ENOENT) {
		// This also honours a file that is write-protected.
		Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC), "cannot open");

		if (!exists || !S_ISREG(old.st_mode))
			return write_all(file.fd, content);
	}

	fs::path target = follow_links(path);
	std::string draft = target.parent_path() / ".mrcctl-XXXXXX";
	Descriptor file(mkostemp(draft.data(), O_CLOEXEC), "cannot make a file in that folder");

	// A limit on the size of files is then an error like any other.
	std::signal(SIGXFSZ, SIG_IGN);
	try {
		inherit_access(file.fd, exists ? &old : nullptr);
		write_all(file.fd, content);
		check(fsync(file.fd), "cannot write");
		check(rename(draft.c_str(), target.c_str()), "cannot replace the file");
	} catch (...) {
		unlink(draft.c_str());
		throw;
	}
}

void create_file(const std::string &path, std::string_view content, bool executable)
{
	try {
		Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				     executable ? 0777 : 0666),
				"");

		write_all(file.fd, content);
	} catch (const std::system_error &error) {
		throw std::system_error(error.code(), "cannot write " + path);
	}
}

} // namespace mrcctl::config
