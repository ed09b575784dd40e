/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The tables that both dispatch and help are made from. Each object has its own file.
#pragma once

#include <set>

#include "arguments.h"
#include "kernel.h"
#include "output.h"

namespace mrcctl {

struct Context {
	Arguments args;
	Format format;
	Kernel kernel;
	// Those that the verb's syntax lists as "[--name]", and that were given.
	std::set<std::string_view> options;
	// For a command that has printed its findings, and they are bad.
	int exit_status = EXIT_SUCCESS;
};

struct Verb {
	// "" for the only verb of an object that is a command in itself.
	const char *name;
	// Completion offers the lower-case words of this, and devices for DEV.
	const char *syntax;
	// And the "name VALUE" or "name this|that" that starts each indented line of this.
	const char *help;
	void (*run)(Context &context);
};

struct Object {
	const char *name;
	const char *summary;
	// A bare object runs the first.
	std::span<const Verb> verbs;
};

extern const Object apply_object;
extern const Object fabric_object;
extern const Object map_object;
extern const Object save_object;
extern const Object dev_object;
extern const Object doctor_object;
extern const Object plane_object;
extern const Object peer_object;
extern const Object format_object;
extern const Object profile_object;
extern const Object ev_object;
extern const Object cc_object;
extern const Object route_object;
extern const Object qp_object;
extern const Object stats_object;
extern const Object monitor_object;
extern const Object probe_object;
extern const Object top_object;

} // namespace mrcctl
