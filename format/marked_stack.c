#include "format/marked_stack.h"

/* Lines of "BUILD_ID PATH". An id that is not hexadecimal counts as none. */
static size_t parse_modules(struct text text, struct marked_frame *modules)
{
	size_t count = 0;

	for (struct text line; count < MARKED_STACK_MAX_MODULES && text_take_line(&text, &line);) {
		struct text digits;

		if (!text_take_until(&line, ' ', &digits))
			break;
		for (size_t i = 0; i < digits.length; i++)
			if (!is_digit(digits.data[i]) &&
			    (digits.data[i] < 'a' || digits.data[i] > 'f'))
				digits.length = 0;
		modules[count++] = (struct marked_frame){ .path = line, .build_id = digits };
	}
	return count;
}

bool marked_stack_parse(struct marked_stack *stack, struct text text, struct text arguments)
{
	struct marked_frame modules[MARKED_STACK_MAX_MODULES];
	const size_t module_count = parse_modules(text, modules);

	stack->depth = 0;
	if (!text_take(&arguments, TEXT(TRACEMARK_STACK_OF_ZONE " ")) &&
	    !text_take(&arguments, TEXT(TRACEMARK_STACK_OF_NEXT " ")))
		return false;
	while (arguments.length && stack->depth < MARKED_STACK_MAX_FRAMES) {
		struct marked_frame *frame = &stack->frames[stack->depth++];
		const size_t module = (size_t)(arguments.data[0] - 'A');

		if (module >= module_count)
			return false;
		*frame = modules[module];
		arguments = text_skip(arguments, 1);
		if (!text_take(&arguments, TEXT(":")) ||
		    !text_take_hex(&arguments, &frame->address))
			return false;
		text_take(&arguments, TEXT(" "));
	}
	return true;
}
