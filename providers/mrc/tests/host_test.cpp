// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs the provider's load-time probes against the installed libibverbs. Needs no device.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <string>

extern "C" {
#include "host.h"
}

namespace {

// The third field of the package's version: 44 in 1.14.44.0.
int release()
{
	const std::string version = IBVERBS_VERSION;

	return std::stoi(version.substr(version.find('.', version.find('.') + 1) + 1));
}

mrcv_host bound_host()
{
	mrcv_host host = {};

	EXPECT_STREQ(mrcv_host_bind(&host), nullptr);
	return host;
}

TEST(Host, MeasuresWhatTheInstalledHeadersDeclare)
{
	const mrcv_host host = bound_host();

	EXPECT_GE(release(), 36);
	EXPECT_EQ(host.context_size, sizeof(verbs_context));
	EXPECT_EQ(host.qp_mask_offset, sizeof(ibv_qp_ex));
}

TEST(Host, MarksAQpAsExtended)
{
	const mrcv_host host = bound_host();
	union {
		char room[MRCV_HOST_QUEUE_SIZE];
		ibv_qp_ex qp;
	} scratch = {};

	EXPECT_EQ(ibv_qp_to_qp_ex(&scratch.qp.qp_base), nullptr);
	mrcv_host_mark_extended(&host, &scratch.qp.qp_base);
	EXPECT_EQ(ibv_qp_to_qp_ex(&scratch.qp.qp_base), &scratch.qp);
}

// As release 62 did: one more operation in mid-table, under the same ABI number.
TEST(Host, RefusesATableWhoseSlotsHaveMoved)
{
	static const mrcv_host real = bound_host();
	mrcv_host host = real;

	host.set_ops = [](void *context, void *const *table) { real.set_ops(context, table + 1); };
	EXPECT_STREQ(mrcv_host_measure(&host), "its table of operations has an unknown layout");
}

TEST(Host, RefusesALayoutUnderAnUnknownAbi)
{
	mrcv_host host = bound_host();

	host.abi = 33;
	EXPECT_STRNE(mrcv_host_measure(&host), nullptr);
}

TEST(Library, LoadsSilentlyUnderTheNameThatTheHostLooksFor)
{
	const std::string name = "libmrc-rdmav" + std::to_string(bound_host().abi) + ".so";

	testing::internal::CaptureStderr();
	void *library = dlopen(name.c_str(), RTLD_NOW);
	EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
	ASSERT_NE(library, nullptr) << dlerror();
	EXPECT_EQ(dlopen("libmrc.so.1", RTLD_NOW), library);
}

TEST(Library, ExportsItsVersionedInterfaceAndNoInternals)
{
	void *library = dlopen("libmrc.so.1", RTLD_NOW);

	ASSERT_NE(library, nullptr) << dlerror();
	EXPECT_NE(dlvsym(library, "mrcdv_modify_qp", "MRCDV_1.0"), nullptr);
	EXPECT_EQ(dlsym(library, "mrcv_post_send"), nullptr);
}

} // namespace
