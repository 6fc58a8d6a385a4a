#include "recorder/sampling/crash_probe.h"

#include <linux/bpf.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "recorder/threads.h"

#define MOST_DESCENDANTS 16384
#define MOST_FAULTS 1024
#define FAULT_SIGNALS (1 << SIGSEGV | 1 << SIGBUS | 1 << SIGILL | 1 << SIGFPE)
#define CORE_SIGNALS                                                                 \
	(FAULT_SIGNALS | 1 << SIGABRT | 1 << SIGTRAP | 1 << SIGQUIT | 1 << SIGXCPU | \
	 1 << SIGXFSZ | 1u << SIGSYS)

/* The start of a 64-bit kernel's siginfo, which is part of its ABI. */
struct fault {
	int32_t signal, error, code, padding;
	uint64_t address;
};

struct crash_probe {
	int32_t ancestor;
	int32_t global_ancestor;  /* the same in the first PID namespace, or else -1 */
	int32_t namespace_ids[2]; /* the device and inode of ours */
	int descendants_fd;	  /* a set of the kernel's pointers to tasks, which we never read */
	int faults_fd;		  /* by tid */
	int outputs_fd;		  /* by CPU */
	int links[3];
};

/* Registers 0 to 5 are a call's result and arguments, and 10 points past the program's stack. */
#define CONTEXT 6
#define KEY (-8)
#define VALUE (KEY - (int)sizeof(struct fault))

/* clang-format off */
#define INSTRUCTION(code, to, from, offset, value) { code, to, from, offset, value }
#define SET(to, value) INSTRUCTION(BPF_ALU | BPF_MOV, to, 0, 0, (int32_t)(value))
#define COPY(to, from) INSTRUCTION(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define SET_TO_LOCAL(to, offset) COPY(to, 10), INSTRUCTION(BPF_ALU64, to, 0, 0, offset)
#define SET_TO_MAP(to, fd) INSTRUCTION(BPF_LD | BPF_DW, to, BPF_PSEUDO_MAP_FD, 0, fd), { 0 }
#define LOAD(size, to, from, offset) INSTRUCTION(BPF_LDX | BPF_MEM | (size), to, from, offset, 0)
#define LOAD_ARGUMENT(to, index) LOAD(BPF_DW, to, CONTEXT, 8 * (index))
#define STORE(size, offset, from) INSTRUCTION(BPF_STX | BPF_MEM | (size), 10, from, offset, 0)
#define CALL(helper) INSTRUCTION(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define CALL_ON_KEY(helper, fd) SET_TO_MAP(1, fd), SET_TO_LOCAL(2, KEY), CALL(helper)
#define RETURN SET(0, 0), INSTRUCTION(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)
#define LENGTH(...) (sizeof((struct bpf_insn[]){ __VA_ARGS__ }) / sizeof(struct bpf_insn))
#define UNLESS(left, condition, right, ...) \
	INSTRUCTION(BPF_JMP | (condition), left, 0, LENGTH(__VA_ARGS__), right), __VA_ARGS__
#define RETURN_UNLESS_SIGNAL_IN(mask)                                                       \
	SET(0, mask), LOAD_ARGUMENT(1, 0), INSTRUCTION(BPF_ALU64 | BPF_RSH | BPF_X, 0, 1, 0, 0), \
	UNLESS(0, BPF_JSET, 1, RETURN)
/* Runs the rest unless the running thread is the ancestor's or a descendant's. */
#define IF_STRANGER(probe, ...)                                                             \
	CALL(get_current_pid_tgid), INSTRUCTION(BPF_ALU64 | BPF_RSH, 0, 0, 0, 32),          \
	UNLESS(0, BPF_JEQ, (probe)->global_ancestor,                                        \
	       SET(1, (probe)->namespace_ids[0]), SET(2, (probe)->namespace_ids[1]),        \
	       SET_TO_LOCAL(3, KEY), SET(4, 8), CALL(get_ns_current_pid_tgid),              \
	       LOAD(BPF_W, 0, 10, KEY + 4),                                                 \
	       UNLESS(0, BPF_JEQ, (probe)->ancestor,                                        \
		      CALL(get_current_task), STORE(BPF_DW, KEY, 0),                        \
		      CALL_ON_KEY(map_lookup_elem, (probe)->descendants_fd),                \
		      UNLESS(0, BPF_JNE, 0, __VA_ARGS__)))
/* clang-format on */

/* The kernel wants the unused end of the attributes to be zero, which an initializer leaves open.
 */
static const union bpf_attr no_attributes;

static int bpf(enum bpf_cmd command, const union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static int create_map(enum bpf_map_type type, uint32_t key_size, uint32_t value_size,
		      uint32_t entries)
{
	union bpf_attr map = no_attributes;

	map.map_type = type;
	map.key_size = key_size;
	map.value_size = value_size;
	map.max_entries = entries;
	return bpf(BPF_MAP_CREATE, &map);
}

/* The program runs for as long as the descriptor is open. */
static int attach(const char *tracepoint, const struct bpf_insn *code, size_t count)
{
	union bpf_attr program = no_attributes, link = no_attributes;
	int program_fd, fd;

	program.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	program.insns = (uintptr_t)code;
	program.insn_cnt = (uint32_t)count;
	program.license = (uintptr_t) "Dual MIT/GPL";
	program_fd = bpf(BPF_PROG_LOAD, &program);
	if (program_fd < 0)
		return -1;
	link.raw_tracepoint.name = (uintptr_t)tracepoint;
	link.raw_tracepoint.prog_fd = (uint32_t)program_fd;
	fd = bpf(BPF_RAW_TRACEPOINT_OPEN, &link);
	close(program_fd);
	return fd;
}

/* The arguments are the parent and the child. A stranger's child may reuse a descendant's task. */
static int follow_forks(const struct crash_probe *probe)
{
	/* clang-format off */
	const struct bpf_insn code[] = {
		COPY(CONTEXT, 1),
		IF_STRANGER(probe,
			    LOAD_ARGUMENT(0, 1), STORE(BPF_DW, KEY, 0),
			    CALL_ON_KEY(map_delete_elem, probe->descendants_fd),
			    RETURN),
		LOAD_ARGUMENT(0, 1), STORE(BPF_DW, KEY, 0),
		SET_TO_LOCAL(3, KEY), SET(4, BPF_ANY),
		CALL_ON_KEY(map_update_elem, probe->descendants_fd),
		RETURN,
	};
	/* clang-format on */

	return attach("sched_process_fork", code, ARRAY_SIZE(code));
}

/* The arguments are the signal and its siginfo. A fault's comes from its thread, with a code. */
static int note_faults(const struct crash_probe *probe)
{
	/* clang-format off */
	const struct bpf_insn code[] = {
		COPY(CONTEXT, 1),
		RETURN_UNLESS_SIGNAL_IN(FAULT_SIGNALS),
		IF_STRANGER(probe, RETURN),
		SET_TO_LOCAL(1, VALUE), SET(2, sizeof(struct fault)), LOAD_ARGUMENT(3, 1),
		CALL(probe_read_kernel),
		LOAD(BPF_W, 0, 10, VALUE + (int)offsetof(struct fault, code)),
		UNLESS(0, BPF_JNE, 0, RETURN),
		UNLESS(0, BPF_JLE, SI_KERNEL, RETURN), /* a negative code is loaded as a large one */
		CALL(get_current_pid_tgid), STORE(BPF_W, KEY, 0),
		SET_TO_LOCAL(3, VALUE), SET(4, BPF_ANY),
		CALL_ON_KEY(map_update_elem, probe->faults_fd),
		RETURN,
	};
	/* clang-format on */

	return attach("signal_generate", code, ARRAY_SIZE(code));
}

/* The third argument is the signal's action, which begins with its handler. */
static int sample_deaths(const struct crash_probe *probe)
{
	/* clang-format off */
	const struct bpf_insn code[] = {
		COPY(CONTEXT, 1),
		RETURN_UNLESS_SIGNAL_IN(CORE_SIGNALS),
		IF_STRANGER(probe, RETURN),
		SET_TO_LOCAL(1, KEY), SET(2, 8), LOAD_ARGUMENT(3, 2), CALL(probe_read_kernel),
		LOAD(BPF_DW, 0, 10, KEY),
		UNLESS(0, BPF_JEQ, 0 /* SIG_DFL */, RETURN),
		CALL(get_current_pid_tgid), STORE(BPF_W, KEY, 0),
		LOAD_ARGUMENT(0, 0), STORE(BPF_W, KEY + (int)offsetof(struct crash_notice, signal), 0),
		COPY(1, CONTEXT), SET_TO_MAP(2, probe->outputs_fd), SET(3, BPF_F_CURRENT_CPU),
		SET_TO_LOCAL(4, KEY), SET(5, sizeof(struct crash_notice)), CALL(perf_event_output),
		RETURN,
	};
	/* clang-format on */

	return attach("signal_deliver", code, ARRAY_SIZE(code));
}

struct crash_probe *crash_probe_create(pid_t ancestor, uint32_t cpus, struct error *error)
{
	struct crash_probe *probe = sizeof(void *) == 8 ? allocate(1, sizeof(*probe), error) : NULL;
	struct stat namespace;

	if (!probe)
		return NULL;
	probe->ancestor = ancestor;
	probe->global_ancestor = in_first_pid_namespace() ? ancestor : -1;
	if (stat("/proc/self/ns/pid", &namespace) == 0) {
		probe->namespace_ids[0] = (int32_t) namespace.st_dev;
		probe->namespace_ids[1] = (int32_t) namespace.st_ino;
	}
	probe->descendants_fd = create_map(BPF_MAP_TYPE_LRU_HASH, 8, 1, MOST_DESCENDANTS);
	probe->faults_fd = create_map(BPF_MAP_TYPE_LRU_HASH, 4, sizeof(struct fault), MOST_FAULTS);
	probe->outputs_fd = create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, 4, sizeof(int), cpus);
	probe->links[0] = follow_forks(probe);
	probe->links[1] = note_faults(probe);
	probe->links[2] = sample_deaths(probe);
	if (probe->links[0] >= 0 && probe->links[1] >= 0 && probe->links[2] >= 0)
		return probe;
	crash_probe_destroy(probe);
	return NULL;
}

void crash_probe_destroy(struct crash_probe *probe)
{
	if (!probe)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(probe->links); i++)
		close_if_open(probe->links[i]);
	close_if_open(probe->outputs_fd);
	close_if_open(probe->faults_fd);
	close_if_open(probe->descendants_fd);
	free(probe);
}

static bool access_map(enum bpf_cmd command, int fd, uint32_t key, void *value)
{
	union bpf_attr element = no_attributes;

	element.map_fd = (uint32_t)fd;
	element.key = (uintptr_t)&key;
	element.value = (uintptr_t)value;
	return bpf(command, &element) == 0;
}

bool crash_probe_set_output(const struct crash_probe *probe, uint32_t cpu, int event_fd)
{
	return access_map(BPF_MAP_UPDATE_ELEM, probe->outputs_fd, cpu, &event_fd);
}

/* SI_KERNEL is a fault for which the CPU gives no address, such as x86's general protection. */
bool crash_probe_find_address(const struct crash_probe *probe, uint32_t tid, uint32_t signal,
			      uint64_t *address)
{
	struct fault fault = { 0 };

	if (!access_map(BPF_MAP_LOOKUP_ELEM, probe->faults_fd, tid, &fault) ||
	    (uint32_t)fault.signal != signal || fault.code == SI_KERNEL)
		return false;
	*address = fault.address;
	return true;
}
