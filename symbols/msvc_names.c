#include "symbols/msvc_names.h"

#include "symbols/llvm_tools.h"

void msvc_names_add(struct msvc_names *names, const struct name *symbol, struct error *error)
{
	const struct name **plain;

	if (!is_msvc_mangled(name_text(symbol)) || strchr(symbol->data, '\n'))
		return;
	plain = array_at(&names->plain, symbol->index, error);
	if (plain && !*plain && array_extend(&names->symbols, error))
		*plain = names->symbols.items[names->symbols.count - 1] = symbol;
}

/* They are the last brackets, which only qualifiers such as "const" may follow. */
static struct text without_parameters(struct text name)
{
	size_t depth = 0;

	for (size_t i = name.length; i-- > 1;) {
		const char c = name.data[i];

		if (c == ')')
			depth++;
		else if (!depth && (c == '>' || c == '\'' || c == ':'))
			break;
		else if (depth && c == '(' && --depth == 0)
			return (struct text){ name.data, i };
	}
	return name;
}

/* For each symbol the tool repeats it, gives its name unless it is malformed, and ends with "". */
static void read_answers(struct msvc_names *names, struct text answers, struct error *error)
{
	for (size_t i = 0; i < names->symbols.count; i++) {
		const struct name *symbol = names->symbols.items[i];
		struct text line;

		if (!text_take_line(&answers, &line) || !text_equals(line, name_text(symbol)))
			return;
		while (text_take_line(&answers, &line) && line.length)
			names->plain.items[symbol->index] =
				names_intern(&names->storage, without_parameters(line), error);
	}
}

void msvc_names_demangle(struct msvc_names *names, struct error *error)
{
	static const char *const arguments[] = {
		LLVM_DEMANGLER,	    "--no-access-specifier", "--no-calling-convention",
		"--no-member-type", "--no-return-type",	     NULL
	};
	struct buffer input, output;

	if (!names->symbols.count)
		return;
	buffer_init(&input, error);
	buffer_init(&output, error);
	for (size_t i = 0; i < names->symbols.count; i++)
		buffer_printf(&input, "%s\n", names->symbols.items[i]->data);
	if (llvm_tool_run(&(struct llvm_run){ arguments, buffer_text(&input), { -1, -1 } },
			  &output))
		read_answers(names, buffer_text(&output), error);
	buffer_finish(&input);
	buffer_finish(&output);
}

struct text msvc_names_get(const struct msvc_names *names, const struct name *symbol)
{
	const struct name *plain =
		symbol->index < names->plain.count ? names->plain.items[symbol->index] : NULL;

	return name_text(plain ? plain : symbol);
}

void msvc_names_finish(struct msvc_names *names)
{
	free(names->symbols.items);
	free(names->plain.items);
	names_finish(&names->storage);
}
