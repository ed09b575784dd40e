/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Timers. */
#ifndef MRC_COMPAT_TIMER_H
#define MRC_COMPAT_TIMER_H

#include <linux/timer.h>

#ifndef timer_container_of
#define timer_container_of from_timer
#endif

#ifndef MRC_HAVE_HRTIMER_SETUP
#include <linux/hrtimer.h>

static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif /* MRC_COMPAT_TIMER_H */
