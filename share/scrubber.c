#include "share/scrubber.h"

#include <ctype.h>
#include <strings.h>

#include "analysis/frames/verdicts/sites.h"
#include "format/marker_text.h"

#define SHORTEST_WORD 2
/* A word of this length is replaced inside other words too. */
#define DISTINCT_WORD 5
#define LONGEST_WORD 255

void scrubber_init(struct scrubber *scrubber, struct error *error)
{
	*scrubber = (struct scrubber){ .error = error };
	buffer_init(&scrubber->without_folders, error);
	buffer_init(&scrubber->result, error);
}

void scrubber_finish(struct scrubber *scrubber)
{
	free(scrubber->words.items);
	names_finish(&scrubber->known_words);
	buffer_finish(&scrubber->without_folders);
	buffer_finish(&scrubber->result);
}

static bool is_letter(char c)
{
	return isalpha((unsigned char)c) || (unsigned char)c >= 0x80;
}

static bool is_alphanumeric(char c)
{
	return is_letter(c) || is_digit(c);
}

static bool is_one_of(char c, const char *characters)
{
	return c && strchr(characters, c);
}

static bool is_name_character(char c)
{
	return is_alphanumeric(c) || is_one_of(c, "._-+~@$");
}

static bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

/* 0 past the end. */
static char character_at(struct text text, size_t at)
{
	return (char)(at < text.length ? text.data[at] : 0);
}

static size_t skip_while(struct text text, size_t at, bool (*test)(char c))
{
	while (test(character_at(text, at)))
		at++;
	return at;
}

static bool has_letter(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (is_letter(text.data[i]))
			return true;
	return false;
}

static bool starts_with_word(struct text text, struct text word)
{
	return text.length >= word.length && strncasecmp(text.data, word.data, word.length) == 0;
}

/* Installers' defaults, which identify nobody, and words of the markers' own syntax. */
static bool is_common_word(struct text word)
{
	static const char *const words[] = {
		"root",	  "user",  "host",	"localhost", "linux",	 "debian", "ubuntu",
		"fedora", "nixos", "archlinux", "steamdeck", "deck",	 "public", "steamuser",
		"begin",  "end",   "ctx",	"tid",	     "duration", "offset",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (word.length == strlen(words[i]) && starts_with_word(word, text_of(words[i])))
			return true;
	return false;
}

static void add_word(struct scrubber *scrubber, struct text word, const char *stand_in)
{
	const size_t known = scrubber->known_words.count;
	const struct name *name;
	size_t at = scrubber->words.count;

	if (word.length < SHORTEST_WORD || word.length > LONGEST_WORD || !has_letter(word) ||
	    is_common_word(word))
		return;
	name = names_intern(&scrubber->known_words, word, scrubber->error);
	if (scrubber->known_words.count == known ||
	    !array_extend(&scrubber->words, scrubber->error))
		return;
	for (; at && scrubber->words.items[at - 1].name->length < name->length; at--)
		scrubber->words.items[at] = scrubber->words.items[at - 1];
	scrubber->words.items[at] = (struct private_word){ name, stand_in };
	scrubber->begins_word[tolower((unsigned char)word.data[0])] = true;
	scrubber->begins_word[toupper((unsigned char)word.data[0])] = true;
}

void scrubber_add_host(struct scrubber *scrubber, struct text host)
{
	struct text label;

	add_word(scrubber, host, "host");
	if (text_take_until(&host, '.', &label))
		add_word(scrubber, label, "host");
}

void scrubber_add_user(struct scrubber *scrubber, struct text user)
{
	add_word(scrubber, user, "user");
}

void scrubber_find_users(struct scrubber *scrubber, struct text bytes)
{
	static const char *const homes[] = { "home", "users", "run/media" };

	for (size_t at = 0; at < bytes.length; at++) {
		for (size_t i = 0; is_separator(bytes.data[at]) && i < ARRAY_SIZE(homes); i++) {
			const size_t after = at + 1 + strlen(homes[i]);
			size_t start, end;

			if (!is_separator(character_at(bytes, after)) ||
			    !starts_with_word(text_skip(bytes, at + 1), text_of(homes[i])))
				continue;
			start = skip_while(bytes, after, is_separator);
			end = skip_while(bytes, start, is_name_character);
			/* A zone's end may have only the start of a word that its begin has. */
			if (text_starts_with(text_skip(bytes, end), TEXT("\t" TRACEMARK_KEY_END)))
				continue;
			while (end > start && bytes.data[end - 1] == '.')
				end--;
			scrubber_add_user(scrubber,
					  (struct text){ bytes.data + start, end - start });
		}
	}
}

/* Two letters are part of too many identifiers for an underscore to set them apart. */
static bool continues_word(char c, struct text word)
{
	return is_alphanumeric(c) || (c == '_' && word.length == SHORTEST_WORD);
}

static const struct private_word *word_at(const struct scrubber *scrubber, struct text text,
					  size_t at)
{
	if (!scrubber->begins_word[(unsigned char)text.data[at]])
		return NULL;
	for (size_t i = 0; i < scrubber->words.count; i++) {
		const struct text word = name_text(scrubber->words.items[i].name);
		const bool stands_alone =
			(!at || !continues_word(text.data[at - 1], word)) &&
			!continues_word(character_at(text, at + word.length), word);

		if ((stands_alone || word.length >= DISTINCT_WORD) &&
		    starts_with_word(text_skip(text, at), word))
			return &scrubber->words.items[i];
	}
	return NULL;
}

struct text scrub_name(struct scrubber *scrubber, struct text name)
{
	struct buffer *out = &scrubber->result;

	buffer_clear(out);
	for (size_t at = 0; at < name.length;) {
		const struct private_word *word = word_at(scrubber, name, at);

		if (word)
			buffer_put(out, text_of(word->stand_in));
		else
			buffer_put_char(out, name.data[at]);
		at += word ? word->name->length : 1;
	}
	return buffer_text(out);
}

static struct text last_component(struct text path)
{
	size_t start = path.length;

	while (start && !is_separator(path.data[start - 1]))
		start--;
	return text_skip(path, start);
}

struct text scrub_path(struct scrubber *scrubber, struct text path)
{
	return scrub_name(scrubber, last_component(path));
}

/* Verdicts tell the program's own code from the system's by its folder. */
static struct text move_to_folder(struct scrubber *scrubber, struct text path, bool is_of_system,
				  const char *folder)
{
	struct buffer *out = &scrubber->without_folders;

	buffer_clear(out);
	if (is_of_system && last_component(path).length < path.length)
		buffer_put(out, text_of(folder));
	buffer_put(out, scrub_path(scrubber, path));
	return buffer_text(out);
}

struct text scrub_module(struct scrubber *scrubber, struct text path)
{
	return move_to_folder(scrubber, path, is_system_library(path), "/lib/");
}

struct text scrub_source(struct scrubber *scrubber, struct text path)
{
	return move_to_folder(scrubber, path, is_system_header(path), "/usr/include/");
}

/* Only an extension tells a file from a folder, and what follows "//" is a server. */
static bool ends_in_file(struct text path)
{
	const struct text name = last_component(path);
	const size_t start = path.length - name.length;

	if (start >= 2 && is_separator(path.data[start - 2]))
		return false;
	for (size_t i = 1; i + 1 < name.length; i++)
		if (name.data[i] == '.' && is_letter(name.data[i + 1]))
			return true;
	return false;
}

static bool is_root_character(char c)
{
	return c == '.' || c == '~';
}

static bool is_path_character(char c)
{
	return is_name_character(c) || is_separator(c);
}

/* Whether "/", "./", "../" or "~/" opens a path there. */
static bool is_rooted(struct text text, size_t at)
{
	const size_t root = skip_while(text, at, is_root_character);

	return is_separator(character_at(text, root)) &&
	       is_name_character(character_at(text, skip_while(text, root, is_separator))) &&
	       (!at ||
		!(is_path_character(text.data[at - 1]) || is_one_of(text.data[at - 1], ")]")));
}

/* Folders may have spaces in their names, so a path runs to the last separator that can be its. */
static size_t rooted_path_end(struct text text, size_t start)
{
	const bool is_quoted = start && is_one_of(text.data[start - 1], "'\"");
	size_t last = start;

	for (size_t at = start; at < text.length && !is_one_of(text.data[at], "\t\n|="); at++) {
		if ((is_quoted && text.data[at] == text.data[start - 1]) ||
		    (at > start && is_rooted(text, at)))
			break;
		if (is_separator(text.data[at]))
			last = at;
	}
	return skip_while(text, last, is_path_character);
}

struct text scrub_text(struct scrubber *scrubber, struct text text)
{
	struct buffer *out = &scrubber->without_folders;

	buffer_clear(out);
	for (size_t at = 0, end; at < text.length; at = end) {
		const bool has_root = is_rooted(text, at);
		struct text word, file;

		end = has_root ? rooted_path_end(text, at)
			       : MAX(skip_while(text, at, is_path_character), at + 1);
		word = (struct text){ text.data + at, end - at };
		file = last_component(word);
		if (file.length < word.length && ends_in_file(word)) {
			buffer_put(out, TEXT(".../"));
			buffer_put(out, file);
		} else {
			buffer_put(out, has_root && has_letter(word) ? TEXT("...") : word);
		}
	}
	return scrub_name(scrubber, buffer_text(out));
}
