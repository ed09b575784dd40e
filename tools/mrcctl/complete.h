/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "command.h"

namespace mrcctl {

// For the shell's completion: prints what may follow the arguments, a word on each line.
void complete(Context &context, std::span<const Object *const> objects);

} // namespace mrcctl
