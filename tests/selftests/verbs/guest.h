/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The guest's side of things: waiting, commands and child processes.
// Like all the helpers, these throw when they fail, which fails the test.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>

// Where a helper was called from. Clang 14, which lints this, has no std::source_location.
struct Caller {
	static Caller current(const char *file = __builtin_FILE(), int line = __builtin_LINE())
	{
		return { file, line };
	}

	const char *file;
	int line;
};

// The debug kernel is ten times slower.
size_t by_kernel(size_t stock, size_t debug);
std::string variable(const std::string &name);
uint64_t read_number(const std::string &path);
void write_number(const std::string &path, uint64_t number);
void shell(const std::string &command);
std::string output_of(const std::string &command);

// For a call that returns 0 or an errno value.
void must(int error, Caller caller = Caller::current());

// Only a test that is about to fail meets the deadline. The first sleeps between tries.
void wait_until(const std::function<bool()> &condition, Caller caller = Caller::current());
void spin_until(const std::function<bool()> &condition, Caller caller = Caller::current());

// Runs @body in a child process, whose exit status says whether its expectations held.
class Child {
public:
	explicit Child(const std::function<void()> &body);
	Child(const Child &) = delete;
	~Child();

	// Both return the status as wait() gives it.
	int join();
	int kill();

private:
	pid_t pid_;
};
