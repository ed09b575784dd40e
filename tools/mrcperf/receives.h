// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What SENDs need beyond writes: receives that suit each size, and a limit on a datagram's delay.
#pragma once

#include "stream.h"

namespace mrcperf {

// The server gives a stream its receives, and the client waits for that. Writes need neither.
void provide_receives(const Session &session, const Begin &stream);
void await_receives(const Session &session);

// A receive cannot be taken back, and the next size needs others. So after a stream, both ends call
// this to fill those that are left, @theirs and @ours, with empty SENDs.
void use_up_receives(const Session &session, uint32_t theirs, uint32_t ours);

// No completion tells of a lost datagram. This gives one as long as an RC QP would keep trying.
class LossTimer {
public:
	explicit LossTimer(const QpSettings &settings);

	void restart();
	// Call it only when nothing has come, since this process may be what was slow.
	void check() const;

private:
	double seconds_; // 0 for no limit
	Time start_;
};

} // namespace mrcperf
