#include "parser/decode/signature.h"

#include <ctype.h>

/* What follows the bracket that `text` begins with, and all that it encloses. */
static struct text after_brackets(struct text text)
{
	size_t depth = 0, at = 0;

	do {
		const char c = text.data[at++];

		depth += c == '(' || c == '<' || c == '{';
		depth -= c == ')' || c == '>' || c == '}';
	} while (depth && at < text.length);
	return text_skip(text, at);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* An operator's name may hold brackets and spaces, and goes on up to its parameters. */
static struct text after_operator(struct text text)
{
	const char *parameters;

	text_take(&text, TEXT("()"));
	parameters = memchr(text.data, '(', text.length);
	return text_between(parameters ? parameters : text_end(text), text_end(text));
}

struct text signature_name(struct text signature)
{
	const char *start = signature.data;
	struct text rest = signature;
	bool is_local = false; /* to a function, as a lambda is */

	while (rest.length) {
		const char *const at = rest.data;
		struct text word = { at, 0 };

		while (word.length < rest.length && is_in_word(at[word.length]))
			word.length++;
		if (word.length) {
			rest = text_skip(rest, word.length);
			if (text_equals(word, TEXT("operator")))
				rest = after_operator(rest);
		} else if (text_take(&rest, TEXT("(*")) || text_take(&rest, TEXT("(&"))) {
			start = rest.data; /* the result points to a function or an array */
		} else if (*at == '(') {
			rest = after_brackets(rest);
			if (text_take(&rest, TEXT("::")) || text_take(&rest, TEXT(" const::")))
				is_local |= at != start;
			else if (at != start &&
				 !text_equals(text_between(start, at), TEXT("decltype")))
				return text_between(start, at);
		} else if (*at == '<' || *at == '{') {
			rest = after_brackets(rest);
		} else if (*at == ' ' && is_local) {
			return text_between(start, at);
		} else {
			rest = text_skip(rest, 1);
			start = *at == ' ' || *at == '*' || *at == '&' ? rest.data : start;
		}
	}
	return is_local ? text_between(start, text_end(signature)) : signature;
}
