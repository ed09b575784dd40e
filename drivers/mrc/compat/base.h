/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Scoped clean-up, attributes, locks, lists and strings. */
#ifndef MRC_COMPAT_BASE_H
#define MRC_COMPAT_BASE_H

#include <linux/list.h>
#include <linux/slab.h>
#include <linux/string.h>
/* This one does not include all that it needs. */
#include <linux/local_lock.h>

#ifndef __counted_by
#define __counted_by(member)
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/* Only the kinds of guard that the driver uses. */
#ifndef MRC_HAVE_GUARD
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

static inline struct mutex *mrc_mutex_enter(struct mutex *mutex)
{
	mutex_lock(mutex);
	return mutex;
}

static inline void mrc_mutex_leave(struct mutex **mutex)
{
	mutex_unlock(*mutex);
}

static inline spinlock_t *mrc_spinlock_enter(spinlock_t *lock)
{
	spin_lock(lock);
	return lock;
}

static inline void mrc_spinlock_leave(spinlock_t **lock)
{
	spin_unlock(*lock);
}

static inline int mrc_rcu_enter(void)
{
	rcu_read_lock();
	return 0;
}

static inline void mrc_rcu_leave(int *unused)
{
	rcu_read_unlock();
}

#undef guard
#undef scoped_guard
#undef no_free_ptr
#undef __free
#undef __cleanup

#define __cleanup(function) __attribute__((__cleanup__(function), __unused__))
#define mrc_guard_mutex struct mutex *__UNIQUE_ID(guard) __cleanup(mrc_mutex_leave)
#define mrc_guard_rcu int __UNIQUE_ID(guard) __cleanup(mrc_rcu_leave)
#define mrc_guard_spinlock spinlock_t *__UNIQUE_ID(guard) __cleanup(mrc_spinlock_leave)
#define guard(kind) mrc_guard_##kind = mrc_##kind##_enter
#define scoped_guard(kind, ...) \
	for (guard(kind)(__VA_ARGS__), *ended = NULL; !ended; ended = (void *)1)
#define __free(function) __cleanup(__free_##function)
#define no_free_ptr(pointer)                      \
	({                                        \
		typeof(pointer) kept = (pointer); \
		(pointer) = NULL;                 \
		kept;                             \
	})
#endif

#ifndef MRC_HAVE_FREE_KVFREE
static inline void mrc_free_kvfree(void *variable)
{
	void *memory = *(void **)variable;

	if (!IS_ERR_OR_NULL(memory))
		kvfree(memory);
}

#define __free_kvfree mrc_free_kvfree
#endif

/* Such a kernel never preempts one section with bottom halves off for another. */
#ifndef local_lock_nested_bh
#define local_lock_nested_bh(lock) ((void)(lock))
#define local_unlock_nested_bh(lock) ((void)(lock))
#endif

#ifndef MRC_HAVE_LIST_COUNT_NODES
static inline size_t mrc_list_count_nodes(const struct list_head *head)
{
	const struct list_head *node = head;
	size_t count = 0;

	while ((node = node->next) != head)
		count++;
	return count;
}

#define list_count_nodes mrc_list_count_nodes
#endif

#ifndef MRC_HAVE_STRSCPY_WITHOUT_SIZE
static inline ssize_t mrc_strscpy_sized(char *to, const char *from, size_t size)
{
	return strscpy(to, from, size);
}

#undef strscpy
#define mrc_strscpy(to, from, size, ...) mrc_strscpy_sized(to, from, size)
#define strscpy(to, from, ...) mrc_strscpy(to, from, ##__VA_ARGS__, sizeof(to))
#endif

#endif /* MRC_COMPAT_BASE_H */
