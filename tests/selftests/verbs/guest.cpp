// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "guest.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <utility>

namespace {

[[noreturn]] void fail_at(const Caller &caller, const std::string &what)
{
	throw std::runtime_error(caller.file + (':' + std::to_string(caller.line)) + ": " + what);
}

void retry(const std::function<bool()> &condition, useconds_t pause, const Caller &caller)
{
	const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);

	for (unsigned int tries = 1; !condition(); tries++) {
		if (pause)
			usleep(pause);
		if (tries % 64 == 0 && std::chrono::steady_clock::now() > deadline)
			fail_at(caller, "gave up waiting");
	}
}

} // namespace

std::string variable(const std::string &name)
{
	const char *value = getenv(name.c_str());

	if (!value)
		throw std::runtime_error(name + " is not set");
	return value;
}

size_t by_kernel(size_t stock, size_t debug)
{
	return variable("MRC_LAB_KERNEL") == "debug" ? debug : stock;
}

uint64_t read_number(const std::string &path)
{
	uint64_t number;

	if (!(std::ifstream(path) >> number))
		throw std::runtime_error("cannot read " + path);
	return number;
}

void write_number(const std::string &path, uint64_t number)
{
	if (!(std::ofstream(path) << number << std::endl))
		throw std::runtime_error("cannot write " + path);
}

void shell(const std::string &command)
{
	if (std::system(command.c_str()))
		throw std::runtime_error("failed: " + command);
}

std::string output_of(const std::string &command)
{
	FILE *pipe = popen(command.c_str(), "r");
	std::string text;

	for (int c; pipe && (c = getc(pipe)) != EOF;)
		text += static_cast<char>(c);
	if (!pipe || pclose(pipe))
		throw std::runtime_error("failed: " + command);
	return text;
}

void must(int error, Caller caller)
{
	if (error)
		fail_at(caller, strerror(error));
}

void wait_until(const std::function<bool()> &condition, Caller caller)
{
	retry(condition, 500, caller);
}

void spin_until(const std::function<bool()> &condition, Caller caller)
{
	retry(condition, 0, caller);
}

Child::Child(const std::function<void()> &body) : pid_(fork())
{
	must(pid_ < 0 ? errno : 0);
	if (pid_)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	try {
		body();
	} catch (const std::exception &error) {
		ADD_FAILURE() << error.what();
	}
	// The parent's verbs objects are not ours to destroy.
	_exit(testing::Test::HasFailure());
}

Child::~Child()
{
	if (pid_)
		kill();
}

int Child::join()
{
	int status = -1;

	waitpid(std::exchange(pid_, 0), &status, 0);
	return status;
}

int Child::kill()
{
	::kill(pid_, SIGKILL);
	return join();
}
