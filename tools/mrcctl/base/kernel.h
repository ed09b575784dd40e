/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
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

	// The EVs of a profile or of a QP.
	template <typename Item, typename Key>
	std::vector<Item> list(int (*function)(mrcnl *, const char *, Key, Item **),
			       const char *dev, std::type_identity_t<Key> key)
	{
		return collect<Item>(function, dev, key);
	}

	// Sorted by device name, with mrc2 before mrc10. The kernel goes by age.
	template <typename Item>
	std::vector<Item> list(int (*function)(mrcnl *, const char *, Item **), const char *dev)
	{
		std::vector<Item> result = collect<Item>(function, dev);

		std::stable_sort(result.begin(), result.end(), [](const Item &a, const Item &b) {
			return strverscmp(a.dev, b.dev) < 0;
		});
		return result;
	}

	template <typename Item, typename Key>
	Item get(int (*function)(mrcnl *, const char *, Key, Item *), const char *dev,
		 std::type_identity_t<Key> key)
	{
		Item item{};

		call(function, dev, key, &item);
		return item;
	}

	// Like get(), but it is no error if the device has no such thing.
	template <typename Item, typename Key>
	std::optional<Item> find(int (*function)(mrcnl *, const char *, Key, Item *),
				 const char *dev, std::type_identity_t<Key> key)
	{
		Item item{};
		int result = function(handle(), dev, key, &item);

		if (result == -ENOENT)
			return std::nullopt;
		check(result);
		return item;
	}

	// For a call whose errors need telling apart.
	mrcnl *handle();
	int check(int result) const;

private:
	template <typename Item>
	std::vector<Item> collect(auto function, auto... args)
	{
		Item *items = nullptr;
		unsigned count = call(function, args..., &items);
		std::vector<Item> result(items, items + count);

		std::free(items);
		return result;
	}

	mrcnl *handle_ = nullptr;
};

} // namespace mrcctl
