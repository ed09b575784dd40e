// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// How the library builds into programs, loads, and probes the installed libibverbs. Needs no device.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <sstream>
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

// What a command prints, on either stream.
std::string output_of(const std::string &command)
{
	FILE *pipe = popen(("exec 2>&1; " + command).c_str(), "r");
	std::string text;

	for (int c; pipe && (c = getc(pipe)) != EOF;)
		text += static_cast<char>(c);
	if (!pipe || pclose(pipe))
		text += "(failed)";
	return text;
}

TEST(Library, HasEveryFunctionOfTheApplicationApiUnderEachName)
{
	std::istringstream functions(output_of("grep -o 'mrc_[a-z_]*(' " SOURCE_DIR
					       "/include/mrc.h | tr -d '(' | sort -u"));
	void *library = dlopen("libmrc.so.1", RTLD_NOW);
	int count = 0;

	for (std::string function; functions >> function; count++) {
		void *address = dlvsym(library, function.c_str(), "MRC_1.0");

		EXPECT_NE(address, nullptr) << function;
		for (const char *name : { "libmrc.so", "lib_mrc.so", "libnv_mrc.so" })
			EXPECT_EQ(dlsym(dlopen(name, RTLD_NOW), function.c_str()), address)
				<< function << " in " << name;
	}
	EXPECT_EQ(count, 27);
}

TEST(Library, BringsLibmlx5OnlyUnderNvidiasName)
{
	EXPECT_NE(dlsym(dlopen("libnv_mrc.so", RTLD_NOW), "mlx5dv_is_supported"), nullptr);
	EXPECT_EQ(dlsym(dlopen("libmrc.so", RTLD_NOW), "mlx5dv_is_supported"), nullptr);
}

TEST(Library, LinksUnderEachName)
{
	const std::string program = testing::TempDir() + "mrc-link-" + std::to_string(getpid());

	for (const std::string name : { "mrc", "_mrc", "nv_mrc" })
		EXPECT_EQ(
			output_of(
				"echo 'int main(void) { uint32_t v = 0; "
				"mrc_query_version(&v, 0, 0, 0); return v != 0x01000001; }' | " C_COMPILER
				" -I" SOURCE_DIR "/include -include mrc.h -xc - -L" LIBRARY_DIR
				" -l" +
				name + " -o " + program + " && LD_LIBRARY_PATH=" LIBRARY_DIR " " +
				program),
			"")
			<< name;
	unlink(program.c_str());
}

// A shim would get such a call, and hand it back to libmrc.
TEST(Library, ImportsNothingFromLibibverbs)
{
	const std::string imports = output_of("nm -Du " LIBRARY_DIR "/libmrc.so");

	EXPECT_NE(imports.find("ioctl"), imports.npos) << imports;
	EXPECT_EQ(imports.find("IBVERBS"), imports.npos) << imports;
}

TEST(Library, FindsTheHostBehindAShimThatHasItsName)
{
	EXPECT_EQ(output_of("LD_PRELOAD='" IMPOSTOR " " LIBRARY_DIR "/libmrc.so' /bin/true"), "");
}

// What @text becomes after the header, in a program that has defined @macro as @value.
std::string preprocessed(const std::string &header, const std::string &macro,
			 const std::string &value, const std::string &text = "")
{
	return output_of("printf '#include <" + header + ">\\n" + text +
			 "\\n' | " C_COMPILER " -E -P -I" SOURCE_DIR "/include '-D" + macro + "=" +
			 value + "' -");
}

TEST(Header, HoldsAProgramToAVersionThatItHas)
{
	for (const std::string family :
	     { "MRC_API", "MRC_VENDOR_API", "MRC_CTL_API", "MRC_CTL_VENDOR_API" }) {
		const bool ctl = family.starts_with("MRC_CTL");
		const std::string version = ctl ? "MRC_CTL_API_VER" : "MRC_API_VER";
		const std::string used = family + "_VER_USED";
		const auto with = [&](const std::string &value) {
			return preprocessed(ctl ? "mrc_ctl_api_ver.h" : "mrc_api_ver.h", used,
					    value,
					    "#if " + used + " == " + family +
						    "_CURRENT_VERSION\\ncurrent\\n#endif");
		};
		const std::string newer = with(version + "(1, 0, 2)"), oldest = with("0");

		EXPECT_EQ(with(version + "_LATEST"), "current\n");
		EXPECT_EQ(with(version + "(0, 9, 0)"), "");
		EXPECT_TRUE(newer.find("is newer") != newer.npos && newer.ends_with("(failed)"))
			<< newer;
		EXPECT_TRUE(oldest.find("warning") != oldest.npos && !oldest.ends_with("(failed)"))
			<< oldest;
	}
}

TEST(Header, DeclaresTheExtendedQueryFromVersion101)
{
	const auto declares = [](const std::string &version) {
		return preprocessed("mrc.h", "MRC_API_VER_USED", version)
			       .find("mrc_query_device_ex") != std::string::npos;
	};

	EXPECT_FALSE(declares("MRC_API_VER(1, 0, 0)"));
	EXPECT_TRUE(declares("MRC_API_VER(1, 0, 1)"));
}

} // namespace
