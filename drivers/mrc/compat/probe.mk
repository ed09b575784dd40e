# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Finds what the kernel has before any object is compiled. Kbuild tracks the probe's flags and
# headers as it does an object's, so the probe runs again only when one of those has changed.

ccflags-y += -I$(obj) -idirafter $(src)/compat/include
# A guard is a declaration, which kernels that have no guards of their own warn of.
ccflags-y += -Wno-declaration-after-statement

$(foreach object, $(filter-out proto/%, $(mrc-y)), \
	$(eval CFLAGS_$(object) += -include $(src)/compat/compat.h))

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $< $@ "$(MRC_LACKS)" $(CC) $(c_flags)

$(obj)/compat/features.h: $(src)/compat/probe FORCE
	$(call if_changed_dep,probe)

$(addprefix $(obj)/, $(mrc-y)): $(obj)/compat/features.h

targets += compat/features.h
clean-files += compat/features.probe
