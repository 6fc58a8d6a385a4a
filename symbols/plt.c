#include "symbols/plt.h"

#include <gelf.h>

#include "common/cursor.h"

#define USUAL_STUB_SIZE 16
#define JUMP_SIZE 6

/* The stub's bytes, from .plt, .plt.sec or .plt.got. `address` moves to their start. */
static struct cursor find_stub(Elf *elf, uint64_t *address)
{
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;
		struct cursor stub;
		Elf_Data *data;
		uint64_t size;

		if (!gelf_getshdr(section, &header) || *address - header.sh_addr >= header.sh_size)
			continue;
		name = elf_strptr(elf, names, header.sh_name);
		data = name && strncmp(name, ".plt", 4) == 0 ? elf_getdata(section, NULL) : NULL;
		if (!data || !data->d_buf)
			continue;
		size = header.sh_entsize ? header.sh_entsize : USUAL_STUB_SIZE;
		*address -= (*address - header.sh_addr) % size;
		stub = cursor_at(cursor_over(data->d_buf, data->d_size, false),
				 *address - header.sh_addr);
		return cursor_slice(&stub, size);
	}
	return cursor_over("", 0, false);
}

/* A stub is "[endbr64] [bnd] jmp *SLOT(%rip)". Returns the slot's address, or 0. */
static uint64_t slot_of(struct cursor stub, uint64_t address)
{
	uint32_t at = cursor_peek(&stub, 0, 4) == 0xfa1e0ff3 ? 4 : 0;

	at += cursor_peek(&stub, at, 1) == 0xf2;
	if (cursor_peek(&stub, at, 2) != 0x25ff)
		return 0;
	return address + at + JUMP_SIZE + (uint64_t)(int32_t)cursor_peek(&stub, at + 2, 4);
}

static const char *symbol_name(Elf *elf, Elf_Scn *table, uint64_t index)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static const char *name_of_slot(Elf *elf, uint64_t slot)
{
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
					 ? elf_getdata(section, NULL)
					 : NULL;

		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (relocation.r_offset == slot)
				return symbol_name(elf, elf_getscn(elf, header.sh_link),
						   GELF_R_SYM(relocation.r_info));
	}
	return NULL;
}

struct text plt_target(Elf *elf, uint64_t address)
{
	const char *name = NULL;
	GElf_Ehdr header;

	if (gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64) {
		const struct cursor stub = find_stub(elf, &address);
		const uint64_t slot = slot_of(stub, address);

		name = slot ? name_of_slot(elf, slot) : NULL;
	}
	return text_of(name ? name : "");
}
