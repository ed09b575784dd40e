/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "mrcnl.h"

namespace mrcctl {

// The netlink client, with exceptions. It connects on first use, so help needs no module.
class Kernel {
public:
	Kernel() = default;
	Kernel(const Kernel &) = delete;
	Kernel &operator=(const Kernel &) = delete;
	~Kernel();

	// Runs one of the client's functions, and throws the kernel's reason if it fails.
	template <typename Function, typename... Args>
	int call(Function function, Args... args)
	{
		return check(function(handle(), args...));
	}

	// Sorted by device name, with mrc2 before mrc10. The kernel goes by age.
	template <typename Item>
	std::vector<Item> list(int (*function)(mrcnl *, const char *, Item **), const char *dev)
	{
		Item *items = nullptr;
		int count = call(function, dev, &items);
		std::vector<Item> result(items, items + count);

		std::free(items);
		std::stable_sort(result.begin(), result.end(), [](const Item &a, const Item &b) {
			return strverscmp(a.dev, b.dev) < 0;
		});
		return result;
	}

private:
	mrcnl *handle();
	int check(int result) const;

	mrcnl *handle_ = nullptr;
};

const char *link_state_name(uint32_t state);

} // namespace mrcctl
