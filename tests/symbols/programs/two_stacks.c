/*
 * Stands in for Wine's ntdll.so: dispatch() saves its caller's registers and sleeps on another
 * stack. TEB_SLOT is where the TEB points to those, CFA_SLOT is the one of them that the unwind
 * rules lead through, and DEPTH is how many bytes of that stack the sleep uses.
 */
#include <asm/prctl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef TEB_SLOT
#define TEB_SLOT 0x328
#define CFA_SLOT 0x88
#define DEPTH 64
#endif

#define STRING(x) #x
#define NUMBER(x) STRING(x)

static _Alignas(64) char unix_stack[1 << 20];
static void *teb[512];

static __attribute__((constructor)) void set_teb(void)
{
	teb[TEB_SLOT / 8] = unix_stack + sizeof(unix_stack) - 1024;
	syscall(SYS_arch_prctl, ARCH_SET_GS, teb);
}

static __attribute__((used)) void unix_wait(void)
{
	volatile char room[DEPTH];

	room[0] = 0;
	usleep(50000);
	room[1] = room[0];
}

/* clang-format off */
__asm__(".text\n.globl dispatch\n.type dispatch, @function\ndispatch:\n.cfi_startproc\n"
	"mov %gs:" NUMBER(TEB_SLOT) ", %rcx; pop 0x70(%rcx)\n"
	"mov %rbx, 0x08(%rcx); mov %rsi, 0x20(%rcx); mov %rdi, 0x28(%rcx); mov %r12, 0x50(%rcx)\n"
	"mov %r13, 0x58(%rcx); mov %r14, 0x60(%rcx); mov %r15, 0x68(%rcx); mov %rsp, 0x88(%rcx)\n"
	"mov %rbp, 0x98(%rcx); lea 0x98(%rcx), %rbp; lea -32(%rcx), %rsp\n"
	".cfi_escape 0x0f, 3, 0x76, (" NUMBER(CFA_SLOT) " - 0x98) & 0x7f, 0x06\n"
	"call unix_wait\n"
	"lea -0x98(%rbp), %rcx; mov 0x20(%rcx), %rsi; mov 0x28(%rcx), %rdi; mov 0x98(%rcx), %rbp\n"
	"mov 0x88(%rcx), %rsp; jmp *0x70(%rcx)\n"
	".cfi_endproc\n.size dispatch, . - dispatch\n");
/* clang-format on */
