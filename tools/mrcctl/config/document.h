/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// YAML as a tree of bounded size whose nodes know their lines.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "error.h"

namespace mrcctl::config {

constexpr size_t max_file_size = 16 << 20;

struct Node;
// An alias shares its anchor's node.
using NodePtr = std::shared_ptr<const Node>;

struct Node {
	enum class Kind {
		null,
		scalar,
		list,
		mapping
	};

	Kind kind = Kind::null;
	int line = 0;
	std::string text;
	// In a mapping, keys and values alternate.
	std::vector<NodePtr> children;
};

// Takes UTF-8, UTF-16 or UTF-32, with any line ends. Throws an Error.
NodePtr parse_document(std::string_view bytes);

} // namespace mrcctl::config
