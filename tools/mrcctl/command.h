/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The tables that both dispatch and help are made from. Each object has its own file.
#pragma once

#include "arguments.h"
#include "kernel.h"
#include "output.h"

namespace mrcctl {

struct Context {
	Arguments args;
	Format format;
	Kernel kernel;
};

struct Verb {
	const char *name;
	const char *syntax;
	const char *help;
	void (*run)(Context &context);
};

struct Object {
	const char *name;
	const char *summary;
	// A bare object runs the first.
	std::span<const Verb> verbs;
};

extern const Object dev_object;
extern const Object plane_object;
extern const Object stats_object;

} // namespace mrcctl
