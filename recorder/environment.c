#include "recorder/environment.h"

#include <fnmatch.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cursor.h"
#include "symbols/files.h"

/* These lists hold strings that each end with a NUL, as in /proc/PID/environ. */
struct origin {
	struct buffer variables; /* the caller's; empty if they were not found */
	struct buffer arguments; /* of sudo */
	struct buffer given;	 /* the variables that sudo gave its command */
};

static bool take_string(struct text *list, struct text *string)
{
	return text_take_until(list, '\0', string);
}

static bool has_string(const struct buffer *strings, struct text wanted)
{
	for (struct text list = buffer_text(strings), string; take_string(&list, &string);)
		if (text_equals(string, wanted))
			return true;
	return false;
}

static uint32_t parent_of(uint32_t pid, struct buffer *storage)
{
	struct text status = read_process_file(pid, "status", storage), line;
	uint64_t parent = 0;

	while (text_take_line(&status, &line))
		if (text_take(&line, TEXT("PPid:\t")))
			text_take_u64(&line, &parent);
	return (uint32_t)parent;
}

static bool is_sudo(uint32_t pid, struct buffer *storage)
{
	const struct text name = text_trim(read_process_file(pid, "comm", storage));

	return text_equals(name, TEXT("sudo")) || text_equals(name, TEXT("sudo-rs"));
}

/*
 * The kernel keeps the environment that sudo was started with. Where sudo did not stay as our
 * parent, that of the caller's shell is the next best.
 */
static void find_origin(struct origin *origin, uid_t caller, struct error *error)
{
	struct buffer storage;
	char sudo_uid[32];

	snprintf(sudo_uid, sizeof(sudo_uid), "SUDO_UID=%u", caller);
	buffer_init(&storage, error);
	for (uint32_t child = (uint32_t)getpid(), pid; (pid = parent_of(child, &storage));
	     child = pid) {
		/* Past here lies another user's use of sudo, or none. */
		read_process_file(child, "environ", &origin->given);
		if (!has_string(&origin->given, text_of(sudo_uid)))
			break;
		if (is_sudo(pid, &storage) || process_belongs_to(pid, caller)) {
			read_process_file(pid, "environ", &origin->variables);
			read_process_file(pid, "cmdline", &origin->arguments);
			break;
		}
	}
	buffer_finish(&storage);
}

/* Whether sudo, or a PAM module under it, set this variable for root. */
static bool is_roots(const struct origin *origin, const char *variable)
{
	static const char *const patterns[] = {
		"HOME=*",
		"USER=*",
		"USERNAME=*",
		"LOGNAME=*",
		"MAIL=*",
		"SHELL=*",
		"PATH=*",
		"TERM=unknown",
		"SUDO_*",
		"XAUTHORITY=*",
		"XDG_RUNTIME_DIR=*",
		"XDG_SESSION_*",
		"DBUS_SESSION_BUS_ADDRESS=*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], variable, 0) == 0)
			return has_string(&origin->given, text_of(variable)) &&
			       !has_string(&origin->arguments, text_of(variable));
	return false;
}

/* `prefix` and `rest` together are "NAME=VALUE". It replaces a variable of the same name. */
static void set_variable(struct environment *environment, struct text prefix, struct text rest,
			 struct error *error)
{
	const size_t size = prefix.length + rest.length + 1;
	char *variable = arena_allocate(&environment->arena, size, error);
	size_t i = 0, name_size;

	if (!variable)
		return;
	snprintf(variable, size, "%.*s%.*s", TEXT_ARGS(prefix), TEXT_ARGS(rest));
	name_size = strcspn(variable, "=") + 1;
	while (i < environment->variables.count &&
	       strncmp(environment->variables.items[i], variable, name_size) != 0)
		i++;
	if (i < environment->variables.count || array_extend(&environment->variables, error))
		environment->variables.items[i] = variable;
}

static void set_account(struct environment *environment, uid_t uid, struct error *error)
{
	const struct passwd *account = getpwuid(uid);

	if (!account)
		return;
	set_variable(environment, TEXT("HOME="), text_of(account->pw_dir), error);
	set_variable(environment, TEXT("USER="), text_of(account->pw_name), error);
	set_variable(environment, TEXT("LOGNAME="), text_of(account->pw_name), error);
}

bool environment_of_caller(struct environment *environment, struct user caller, struct error *error)
{
	struct origin origin;
	struct text list, variable;
	bool is_found;

	buffer_init(&origin.variables, error);
	buffer_init(&origin.arguments, error);
	buffer_init(&origin.given, error);
	find_origin(&origin, caller.uid, error);
	list = buffer_text(&origin.variables);
	is_found = list.length;
	while (take_string(&list, &variable))
		if (text_find(variable, TEXT("=")))
			set_variable(environment, TEXT(""), variable, error);
	for (char **ours = environ; *ours; ours++)
		if (!is_found || !is_roots(&origin, *ours))
			set_variable(environment, TEXT(""), text_of(*ours), error);
	if (!is_found)
		set_account(environment, caller.uid, error);
	if (array_extend(&environment->variables, error))
		environment->variables.items[environment->variables.count - 1] = NULL;
	buffer_finish(&origin.given);
	buffer_finish(&origin.arguments);
	buffer_finish(&origin.variables);
	return !error->failed;
}

void environment_finish(struct environment *environment)
{
	free(environment->variables.items);
	arena_finish(&environment->arena);
}
