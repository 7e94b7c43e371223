// SPDX-License-Identifier: GPL-2.0
/* Whether this kernel can take the modules, and has them. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"

#define OLDEST_RELEASE "6.12"
#define MODINFO "/sbin/modinfo"

static const char *const module_names[] = { LBM_MODULES };

#define for_each_module(name)                        \
	for (const char *const *name = module_names; \
	     name < module_names + ARRAY_SIZE(module_names); name++)

static const char *release(void)
{
	static struct utsname system;

	uname(&system);
	return system.release;
}

static const char *module_field(const char *module, const char *field)
{
	return first_line(lines_of_command((const char *[]){ MODINFO, "-F", field, module, NULL }));
}

static bool is_loaded(const char *module)
{
	return exists(text_of("/sys/module/%s", module));
}

void check_kernel(struct checkup *checkup)
{
	if (strverscmp(release(), OLDEST_RELEASE) < 0)
		note(checkup, UNMET, "boot Linux " OLDEST_RELEASE " or later",
		     "Linux %s is too old", release());
	else if (*first_line(lines_of_file("/sys/kernel/realtime")) == '1')
		note(checkup, UNMET, "boot a kernel without PREEMPT_RT",
		     "Linux %s is a real-time kernel", release());
	else if (!exists("/sys/kernel/btf/vmlinux"))
		note(checkup, UNMET, "boot a kernel built with CONFIG_DEBUG_INFO_BTF_MODULES",
		     "Linux %s has no BTF", release());
	else
		note(checkup, MET, NULL, "Linux %s, with BTF", release());
}

void check_modules(struct checkup *checkup)
{
	const char *install =
		text_of("install lbm-dkms and linux-headers-%1$s, or lbm-modules-%1$s; "
			"`dkms status` shows a build that failed",
			release());

	for_each_module(name)
	{
		if (is_loaded(*name) && exists(text_of("/sys/kernel/btf/%s", *name)))
			note(checkup, MET, NULL, "%s is loaded, with BTF", *name);
		else if (is_loaded(*name))
			note(checkup, UNMET,
			     "build it again, with pahole installed and this kernel's vmlinux among its headers",
			     "%s has no BTF that fits this kernel, so no filter can load", *name);
		else if (*module_field(*name, "filename"))
			note(checkup, MET, NULL, "%s is installed", *name);
		else
			note(checkup, UNMET, install, "%s is not installed for this kernel", *name);
	}
}

static const char *lockdown_modes(void)
{
	return first_line(lines_of_file("/sys/kernel/security/lockdown"));
}

static bool is_locked_down(void)
{
	return *lockdown_modes() && !strstr(lockdown_modes(), "[none]");
}

/* The kernel describes a certificate as "[ORGANISATION: ]NAME: IDENTIFIER". */
static bool is_trusted(const char *signer)
{
	struct words keys = lines_of_file("/proc/keys");
	char *wanted = text_of(" %s: ", signer);
	bool found = false;

	for (size_t i = 0; i < keys.count; i++)
		found |= strstr(keys.items[i], " asymmetri ") && strstr(keys.items[i], wanted);
	words_free(&keys);
	return found;
}

static void check_signature(struct checkup *checkup, const char *module)
{
	const char *signer = module_field(module, "signer");

	if (!*signer)
		note(checkup, UNMET,
		     "install lbm-dkms, which signs, or build lbm-modules with your key",
		     "this kernel takes only signed modules, and %s is not signed", module);
	else if (geteuid())
		note(checkup, UNCHECKED, NULL, "only root sees whether %s's key is enrolled",
		     module);
	else if (!is_trusted(signer))
		note(checkup, UNMET,
		     "enrol its certificate, for DKMS with `mokutil --import /var/lib/dkms/mok.pub`, and reboot",
		     "%s is signed by \"%s\", which is no Secure Boot key here", module, signer);
	else
		note(checkup, MET, NULL, "%s is signed by \"%s\", which is enrolled", module,
		     signer);
}

void check_signatures(struct checkup *checkup)
{
	const char *enforced =
		first_line(lines_of_file("/sys/module/module/parameters/sig_enforce"));

	if (*enforced != 'Y' && !is_locked_down()) {
		note(checkup, MET, NULL, "this kernel asks for none");
		return;
	}
	for_each_module(name) if (!is_loaded(*name) && *module_field(*name, "filename"))
		check_signature(checkup, *name);
}

void check_lockdown(struct checkup *checkup)
{
	if (strstr(lockdown_modes(), "[confidentiality]"))
		note(checkup, WARNING, "to debug a filter, boot with lockdown=integrity",
		     "confidentiality: filters work, but lbm_printk() cannot be read");
	else if (is_locked_down())
		note(checkup, MET, NULL, "integrity");
	else
		note(checkup, WARNING, "turn Secure Boot on, or boot with lockdown=integrity",
		     "off, so root can get round `lbm lock` by changing the kernel");
}
