#include "symbols/scopes.h"

#include <dwarf.h>

/* Both bound what a damaged file can cost. */
#define MAX_REFERENCES 8
#define MAX_SCOPES 32

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &next))
			break;
		die = next;
	}
	return die;
}

/* Entries are stored parent first, so the last child that starts by `target` holds it. */
static bool enter_towards(Dwarf_Die *scope, Dwarf_Off target)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope) != 0)
		return false;
	while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= target)
		*scope = next;
	return dwarf_dieoffset(scope) < target;
}

static bool is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Lists what `die` stands in, innermost first, and returns how many it listed. */
static size_t list_scopes(Dwarf_Die die, Dwarf_Die *list, size_t room)
{
	const Dwarf_Off target = dwarf_dieoffset(&die);
	size_t count = 0;
	Dwarf_Die scope;

	if (!dwarf_diecu(&die, &scope, NULL, NULL))
		return 0;
	while (count < room && enter_towards(&scope, target)) {
		if (!is_scope(dwarf_tag(&scope)))
			continue;
		memmove(list + 1, list, count++ * sizeof(*list));
		list[0] = scope;
	}
	return count;
}

/* `member` is what follows it in the name. */
static void put_scope(struct buffer *out, Dwarf_Die *scope, Dwarf_Die *member)
{
	const char *name = dwarf_diename(scope), *inner = dwarf_diename(member);

	if (name)
		buffer_put(out, text_of(name));
	else if (dwarf_tag(scope) == DW_TAG_namespace)
		buffer_put(out, TEXT("(anonymous namespace)"));
	else if (inner && text_starts_with(text_of(inner), TEXT("operator()")))
		buffer_put(out, TEXT("{lambda}"));
	else
		buffer_put(out, TEXT("{unnamed type}"));
	buffer_put(out, TEXT("::"));
}

static uint32_t add_full_name(Dwarf_Die declaration, const char *plain, struct stack_tables *tables)
{
	Dwarf_Die path[MAX_SCOPES] = { declaration };
	size_t depth = 1, added;
	struct buffer name;
	uint32_t string;

	/* A method's body, where a lambda stands, is itself outside its class. */
	do {
		added = list_scopes(declaration_of(path[depth - 1]), path + depth,
				    MAX_SCOPES - depth);
		depth += added;
	} while (added);
	buffer_init(&name, tables->error);
	while (--depth)
		put_scope(&name, &path[depth], &path[depth - 1]);
	buffer_put(&name, text_of(plain));
	string = stack_tables_string(tables, buffer_text(&name));
	buffer_finish(&name);
	return string;
}

static bool is_in_c(Dwarf_Die *die)
{
	Dwarf_Die unit;
	const int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : DW_LANG_C;

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

uint32_t scopes_name(struct scopes *scopes, Dwarf_Die *function, struct stack_tables *tables)
{
	const char *plain = dwarf_diename(function);
	Dwarf_Die declaration;
	uint32_t *string;

	if (!plain || is_in_c(function))
		return stack_tables_string(tables, text_of(plain ? plain : ""));
	declaration = declaration_of(*function);
	string = map_get(&scopes->strings, (uintptr_t)declaration.addr, 0);
	if (string)
		return *string;
	string = arena_allocate(&scopes->arena, sizeof(*string), tables->error);
	if (!string)
		return 0;
	*string = add_full_name(declaration, plain, tables);
	map_put(&scopes->strings, (uintptr_t)declaration.addr, 0, string, tables->error);
	return *string;
}

void scopes_finish(struct scopes *scopes)
{
	map_finish(&scopes->strings);
	arena_finish(&scopes->arena);
}
