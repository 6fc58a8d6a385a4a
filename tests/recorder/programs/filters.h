/* Seccomp filters for the tests' own programs. */
#pragma once

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANSWER(call, action) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define KILL(call) ANSWER(call, SECCOMP_RET_KILL_PROCESS)
#define ALLOW(call) ANSWER(call, SECCOMP_RET_ALLOW)
#define LOAD_CALL BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)
#define PROGRAM(rules) ((struct sock_fprog){ sizeof(rules) / sizeof(*(rules)), rules })

/* "mild" is like a container's, "harsh" like a service's, and "tight" like a decoder's own. */
static inline bool install_filter(const char *kind)
{
	struct sock_filter mild[] = { LOAD_CALL, ANSWER(keyctl, SECCOMP_RET_ERRNO | EPERM),
				      OTHERWISE(SECCOMP_RET_ALLOW) };
	struct sock_filter harsh[] = { LOAD_CALL,
				       KILL(socket),
				       KILL(connect),
				       KILL(memfd_create),
				       KILL(ftruncate),
				       KILL(ppoll),
				       OTHERWISE(SECCOMP_RET_ALLOW) };
	struct sock_filter tight[] = { LOAD_CALL, ALLOW(read), ALLOW(write), ALLOW(exit_group),
				       OTHERWISE(SECCOMP_RET_KILL_PROCESS) };
	const struct sock_fprog program = strcmp(kind, "mild") == 0    ? PROGRAM(mild)
					  : strcmp(kind, "harsh") == 0 ? PROGRAM(harsh)
								       : PROGRAM(tight);

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}
