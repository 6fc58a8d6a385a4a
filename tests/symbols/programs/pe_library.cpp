/*
 * A DLL that needs nothing of Windows, so that pe_host.c can run it. Its functions are short, and
 * so most samples fall in their prologues and epilogues.
 */
#define KEPT __attribute__((noinline))

/* Without a C runtime, GNU ld gives names of its own to the first address of the code. */
__asm__(".text\n.fill 16, 1, 0xcc\n");

namespace game
{
template <int size> struct World {
	volatile long cells[size];
	long step(long seed);
};

static KEPT long leaf(long a)
{
	return a * 7 + (a >> 3);
}

static KEPT long saves_registers(long a, long b)
{
	const long c = leaf(a), d = leaf(b + c), e = leaf(c ^ d);

	return leaf(a + b + c + d + e); /* a tail call */
}

static KEPT long has_frame_register(long a)
{
	alignas(64) volatile long aligned[4];

	aligned[a & 3] = a;
	return saves_registers(aligned[a & 3], a) + 1;
}

static inline __attribute__((always_inline)) long inlined(long a)
{
	return has_frame_register(a) + 2; /* the tests look for this line */
}

template <int size> KEPT long World<size>::step(long seed)
{
	cells[seed & 1] = inlined(seed);
	return cells[seed & 1];
}
} // namespace game

/* MSVC moves rare code out of a function, into a part whose tables continue the function's. */
extern "C" void has_two_parts(void);
__asm__(".text\n.globl has_two_parts\n.def has_two_parts; .scl 2; .type 32; .endef\n"
	"has_two_parts: push %rbx; sub $48, %rsp; jmp .Lpart\n"
	"1: add $48, %rsp; pop %rbx; ret\n"
	".Lpart: mov %rbp, 32(%rsp); mov $20, %ebp\n"
	"2: dec %ebp; jnz 2b; mov 32(%rsp), %rbp; jmp 1b\n"
	".Lend:\n"
	".section .xdata, \"dr\"\n.balign 4\n"
	".Linfo: .byte 0x01, 5, 2, 0,  5, 0x52,  1, 0x30\n"
	".Lchained: .byte 0x21, 5, 2, 0,  5, 0x54, 4, 0\n.rva has_two_parts, .Lpart, .Linfo\n"
	".section .pdata, \"dr\"\n.rva has_two_parts, .Lpart, .Linfo,  .Lpart, .Lend, .Lchained\n.text\n");

extern "C" __declspec(dllexport) long play(long rounds, void (*wait)(void))
{
	game::World<300> world;
	long sum = 0;

	for (long i = 0; i < rounds; i++) {
		sum += world.step(i);
		has_two_parts();
		if (wait)
			wait();
	}
	return sum;
}
