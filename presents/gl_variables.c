/*
 * A library of the game's may keep a GL function in a global variable of the function's name. The
 * dynamic linker binds that name to our function, which comes first, and the game would crash when
 * it stores the pointer. So such references are bound again, as they would be without us.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "presents/gl.h"

#if UINTPTR_MAX > UINT32_MAX
#define SYMBOL_OF ELF64_R_SYM
#else
#define SYMBOL_OF ELF32_R_SYM
#endif

struct reference {
	struct reference *next;
	void **place;
	const char *name;
	bool is_read_only;
};

struct scan {
	unsigned long long loads; /* of modules, since the process began */
	struct reference *found;
};

struct module {
	uintptr_t base, read_only_start, read_only_end;
	uintptr_t tags[DT_NUM];
	uintptr_t relative_count; /* these relocations come first, and have no symbol */
};

static unsigned long long scanned_loads;

static uintptr_t page_of(uintptr_t address)
{
	return address & -(uintptr_t)getpagesize();
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */

/* The dynamic linker has added the base to some modules' tags. */
static const char *table_of(const struct module *module, int tag)
{
	const uintptr_t address = module->tags[tag];

	return (const char *)(address < module->base ? module->base + address : address);
}

static void read_tags(struct module *module, const ElfW(Phdr) * segment)
{
	for (const ElfW(Dyn) *entry = (const void *)(module->base + segment->p_vaddr);
	     entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
			module->tags[entry->d_tag] = entry->d_un.d_val;
		else if (entry->d_tag == DT_RELACOUNT || entry->d_tag == DT_RELCOUNT)
			module->relative_count = entry->d_un.d_val;
	}
}

/* Both forms of a relocation begin alike. */
static void scan_relocations(struct scan *scan, const struct module *module, int table, int size,
			     size_t step)
{
	const ElfW(Sym) *symbols = (const void *)table_of(module, DT_SYMTAB);

	for (size_t at = module->relative_count * step; at < module->tags[size]; at += step) {
		const ElfW(Rel) *relocation = (const void *)(table_of(module, table) + at);
		const ElfW(Sym) *symbol = &symbols[SYMBOL_OF(relocation->r_info)];
		const char *name = table_of(module, DT_STRTAB) + symbol->st_name;
		const uintptr_t place = module->base + relocation->r_offset;
		struct reference *reference;

		if (ELF32_ST_TYPE(symbol->st_info) != STT_OBJECT || !gl_hook_named(name) ||
		    !(reference = malloc(sizeof(*reference))))
			continue;
		*reference = (struct reference){ scan->found, (void **)place, name,
						 place >= module->read_only_start &&
							 place < module->read_only_end };
		scan->found = reference;
	}
}

/* A lock of the dynamic linker is held, under which no symbol may be looked up. */
static int scan_module(struct dl_phdr_info *info, size_t size, void *context)
{
	struct module module = { .base = info->dlpi_addr };
	struct scan *scan = context;

	(void)size;
	scan->loads = info->dlpi_adds;
	if (scan->loads == scanned_loads)
		return 1;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_DYNAMIC)
			read_tags(&module, segment);
		if (segment->p_type == PT_GNU_RELRO) {
			module.read_only_start = module.base + segment->p_vaddr;
			module.read_only_end = page_of(module.read_only_start + segment->p_memsz);
		}
	}
	scan_relocations(scan, &module, DT_RELA, DT_RELASZ, sizeof(ElfW(Rela)));
	scan_relocations(scan, &module, DT_REL, DT_RELSZ, sizeof(ElfW(Rel)));
	return 0;
}

static void rebind(const struct reference *reference)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	void *page = (void *)page_of((uintptr_t)reference->place);
	void *variable = gl_find_hidden(reference->name, reference->place);

	dlerror();
	pthread_mutex_lock(&lock);
	if (variable && (!reference->is_read_only || !mprotect(page, 1, PROT_READ | PROT_WRITE))) {
		STORE(*reference->place, variable);
		if (reference->is_read_only)
			mprotect(page, 1, PROT_READ);
	}
	pthread_mutex_unlock(&lock);
}

/* NOLINTEND(performance-no-int-to-ptr) */

static int note_scanned(struct dl_phdr_info *info, size_t size, void *scan)
{
	(void)info, (void)size;
	scanned_loads = ((const struct scan *)scan)->loads;
	return 1;
}

__attribute__((constructor)) void gl_rebind_variables(void)
{
	struct scan scan = { 0 };
	bool is_complete = true;

	if (dl_iterate_phdr(scan_module, &scan))
		return;
	for (struct reference *reference; (reference = scan.found); free(reference)) {
		const void *bound = LOAD(*reference->place);

		scan.found = reference->next;
		if (!bound) /* another thread may still be loading its module */
			is_complete = false;
		else if (gl_is_ours(bound))
			rebind(reference);
	}
	if (is_complete) /* under the same lock as its readers */
		dl_iterate_phdr(note_scanned, &scan);
}
