#include "tests/symbols/sampled.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *needs_sampling(void)
{
	if (geteuid() != 0 || access("/proc/sys/kernel/perf_event_paranoid", F_OK) != 0)
		return "sampling needs root and perf events";
	return needs_recording();
}

const char *needs_x86_sampling(void)
{
#ifdef __x86_64__
	return needs_sampling();
#else
	return "it runs x86-64 code";
#endif
}

void build_workload(const char *flags)
{
	/* Most tests want the same build, so that one is kept in the folder above theirs. */
	if (!*flags && run("cp ../plain-workload workload").status == 0)
		return;
	output_of("cc -O2 -g -fomit-frame-pointer -Wl,--build-id %s %s -D_GNU_SOURCE -pthread "
		  "-I'" SOURCE_DIR "/libmarker' '" WORKLOAD_SOURCE "' -o workload -ldl",
		  flags, *flags ? ONLY_SPLIT : "");
	if (!*flags)
		output_of("cp workload ../plain-workload");
}

void build_plugin(const char *name, const char *flags)
{
	const char *source = format("static __attribute__((noinline)) void %s_loop(long n)\n"
				    "{ for (volatile long i = 0; i < n; i++) continue; }\n"
				    "void entry(long n) { %s_loop(n); __asm__ volatile(\"\"); }\n",
				    name, name);

	write_file(format("%s.c", name), source, strlen(source));
	output_of("cc -O2 -g -fPIC -shared -Wl,--build-id %s %s.c -o %s.so", flags, name, name);
}

const char *needs_namespaces(void)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("unshare -mpf true 2>/dev/null") ? "it needs namespaces"
						       : needs_x86_sampling();
}

static regex_t compile(const char *pattern)
{
	regex_t expression;

	ck_assert_int_eq(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB), 0);
	return expression;
}

static char *find_interrupt(char *stack)
{
	char *from_device = strstr(stack, ";asm_common_interrupt");

	return from_device ? from_device : strstr(stack, ";asm_sysvec_");
}

static double share_among(const char *pattern, bool only_work)
{
	char *rest = output_of("tracemark export trace.dat --format folded");
	regex_t wanted = compile(pattern);
	regex_t overhead = compile("^(sh|rm|cp|mv|ln|chown|mount|unshare);|"
				   ";(_dl_start|do_exit|bprm_execve|dlopen|dlclose|system)(;|$)");
	double matching = 0, all = 0;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *space = strrchr(line, ' '), *interrupt = find_interrupt(line);
		const double weight = strtod(space, NULL);

		*(only_work && interrupt ? interrupt : space) = '\0';
		if (only_work && regexec(&overhead, line, 0, NULL, 0) == 0)
			continue;
		all += weight;
		matching += regexec(&wanted, line, 0, NULL, 0) == 0 ? weight : 0;
	}
	regfree(&overhead);
	regfree(&wanted);
	ck_assert(all > 0);
	return matching / all;
}

double share_matching(const char *pattern)
{
	return share_among(pattern, false);
}

double share_of_work(const char *pattern)
{
	return share_among(pattern, true);
}
