/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Compile-time checks that read the same in C and in C++. */
#ifndef MRC_ABI_CHECKS_H
#define MRC_ABI_CHECKS_H

#include <assert.h>
#include <stdalign.h>
#include <stddef.h>

#ifdef __cplusplus
#define SAME_TYPE(a, b) __is_same(a, b)
#define UNDERLYING_TYPE(type) __underlying_type(type)
#else
#define SAME_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define UNDERLYING_TYPE(type) type
#endif

#define CHECK(condition) static_assert(condition, #condition)
#define CHECK_TYPE(expression, type) CHECK(SAME_TYPE(__typeof__(expression), type))
#define CHECK_VALUE(name, value) CHECK((long long)(name) == (value))

#define CHECK_SIZE(tag, size, alignment) \
	CHECK(sizeof(struct tag) == (size) && alignof(struct tag) == (alignment))
#define CHECK_MEMBER(tag, member, type, offset)                       \
	CHECK(SAME_TYPE(__typeof__(((struct tag){}).member), type) && \
	      offsetof(struct tag, member) == (offset))

/* An enum is int if it has bit 31, and unsigned int otherwise. */
#define CHECK_ENUM(tag, type) \
	CHECK(sizeof(enum tag) == 4 && SAME_TYPE(UNDERLYING_TYPE(enum tag), type))

/* In C++, declaring it again shows that it has C linkage. */
#ifdef __cplusplus
#define CHECK_FUNCTION(name, result, ...)      \
	CHECK_TYPE(name, result(__VA_ARGS__)); \
	extern "C" __typeof__(name) name
#else
#define CHECK_FUNCTION(name, result, ...) CHECK_TYPE(name, result(__VA_ARGS__))
#endif

#endif /* MRC_ABI_CHECKS_H */
