#include "viewer/server/server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "viewer/answers/answer.h"
#include "viewer/html/template.h"

#define KEY_DIGITS 32
#define MAX_CONNECTIONS 64
#define IDLE_SECONDS 60
#define LONGEST_TEXT 16384

struct entrance {
	char key[KEY_DIGITS + 1];
	char address[80];
};

struct server {
	int socket; /* until the daemon takes it over */
	struct MHD_Daemon *daemon;
	struct index *index;
	struct server_control *control; /* or NULL */
	char *source_folder;
	struct entrance own, ticket;
	atomic_flag ticket_is_used;
};

static const struct {
	const char *name;
	answer_writer *write;
} questions[] = {
	{ "status", answer_status }, { "overview", answer_overview },	{ "view", answer_view },
	{ "marks", answer_marks },   { "items", answer_items },		{ "count", answer_count },
	{ "totals", answer_totals }, { "histogram", answer_histogram }, { "flame", answer_flame },
	{ "report", answer_report },
};

/* `about` is the body's type, or where a redirection leads. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
			       const char *about, struct text body)
{
	const char *const headers[][2] = {
		{ status == MHD_HTTP_SEE_OTHER ? "Location" : "Content-Type", about },
		{ "Cache-Control", "no-store" },
		{ "Content-Security-Policy", "frame-ancestors 'none'" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
	};
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the library only copies from it */
	void *bytes = (void *)(uintptr_t)body.data;
	struct MHD_Response *response =
		MHD_create_response_from_buffer(body.length, bytes, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result = response ? MHD_YES : MHD_NO;

	for (size_t i = 0; i < ARRAY_SIZE(headers) && result == MHD_YES; i++)
		result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (result == MHD_YES)
		result = MHD_queue_response(connection, status, response);
	if (response)
		MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
	return respond(connection, status, "text/plain; charset=utf-8", text_of(why));
}

/* A web site can point a name of its own at 127.0.0.1. The port may be a tunnel's, so any will do.
 */
static bool is_our_host(const char *header)
{
	struct text host = text_of(header ? header : "");
	uint64_t port;

	return (text_take(&host, TEXT("127.0.0.1")) || text_take(&host, TEXT("localhost"))) &&
	       (!text_take(&host, TEXT(":")) || text_take_u64(&host, &port)) && !host.length;
}

/* Takes "/KEY/", in a time that does not depend on how much of the key is right. */
static bool take_key(const struct entrance *entrance, struct text *path)
{
	unsigned difference = 0;

	if (!text_take(path, TEXT("/")) || path->length < KEY_DIGITS)
		return false;
	for (size_t i = 0; i < KEY_DIGITS; i++)
		difference |= (unsigned char)(path->data[i] ^ entrance->key[i]);
	*path = text_skip(*path, KEY_DIGITS);
	return !difference && text_take(path, TEXT("/"));
}

struct request {
	struct question question;
	struct error error;
};

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *key,
				      const char *value)
{
	struct request *request = context;

	(void)kind;
	return question_set(&request->question, key, value ? value : "", &request->error) ? MHD_YES
											  : MHD_NO;
}

/* False if no question has this name. */
static bool write_answer(struct server *server, struct text name, const struct question *question,
			 struct buffer *out)
{
	bool is_known = text_equals(name, TEXT("source"));
	struct answer answer;

	pthread_rwlock_rdlock(&server->index->lock);
	if (!server->index->revision) {
		pthread_rwlock_unlock(&server->index->lock);
		error_set(out->error, "The trace could not be read; tracemark view says why.");
		return true;
	}
	answer = answer_open(server->index, out, LONGEST_TEXT);
	if (is_known)
		answer_source(&answer, question, server->source_folder);
	for (size_t i = 0; i < ARRAY_SIZE(questions) && !is_known; i++) {
		is_known = text_equals(name, text_of(questions[i].name));
		if (is_known)
			questions[i].write(&answer, question);
	}
	answer_close(&answer);
	pthread_rwlock_unlock(&server->index->lock);
	return is_known;
}

static bool write_live_answer(struct server *server, struct text name, struct question *question,
			      struct buffer *out)
{
	bool is_known;

	pthread_rwlock_rdlock(&server->control->lock);
	/* A lane may still hold some of the time that is gone, or more of it during a pause. */
	question->from = MAX(question->from, server->index->from);
	question->to = MIN(question->to, server->index->to);
	is_known = write_answer(server, name, question, out);
	pthread_rwlock_unlock(&server->control->lock);
	return is_known;
}

static enum MHD_Result serve(struct server *server, struct MHD_Connection *connection,
			     struct text name)
{
	struct request request = { .question = question_of_all() };
	unsigned status = MHD_HTTP_OK;
	enum MHD_Result result;
	struct buffer out;

	buffer_init(&out, &request.error);
	if (name.length)
		MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter,
					  &request);
	if (!name.length) {
		template_put(&out, TEXT(""));
	} else if (request.error.failed) {
		status = MHD_HTTP_BAD_REQUEST;
	} else if (server->control ? !write_live_answer(server, name, &request.question, &out)
				   : !write_answer(server, name, &request.question, &out)) {
		status = MHD_HTTP_NOT_FOUND;
		error_set(&request.error, "there is no such question");
	}
	if (request.error.failed)
		result = refuse(connection,
				status == MHD_HTTP_OK ? MHD_HTTP_INTERNAL_SERVER_ERROR : status,
				request.error.message);
	else
		result = respond(connection, status,
				 name.length ? "application/json" : "text/html; charset=utf-8",
				 buffer_text(&out));
	buffer_finish(&out);
	question_finish(&request.question);
	return result;
}

static enum MHD_Result act(struct server *server, struct MHD_Connection *connection,
			   struct text name)
{
	struct error error = { 0 };
	enum MHD_Result result;
	struct buffer out;
	bool is_known;

	buffer_init(&out, &error);
	put_open(&out, NULL, '{');
	is_known = server->control->act(server->control, name, &out);
	put_close(&out, '}');
	drop_comma(&out);
	if (!is_known)
		result = refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such action");
	else if (error.failed)
		result = refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, error.message);
	else
		result = respond(connection, MHD_HTTP_OK, "application/json", buffer_text(&out));
	buffer_finish(&out);
	return result;
}

static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
				    const char *url, const char *method, const char *version,
				    const char *upload,
				    size_t *upload_size, /* NOLINT: the library's signature */
				    void **state)
{
	struct server *server = context;
	const bool is_ours =
		is_our_host(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"));
	const bool acts = server->control && strcmp(method, "POST") == 0;
	struct text path = text_of(url), ticket = path;

	(void)version;
	(void)upload;
	if (is_ours && take_key(&server->ticket, &ticket) &&
	    !atomic_flag_test_and_set(&server->ticket_is_used))
		return respond(connection, MHD_HTTP_SEE_OTHER, server->own.address, TEXT(""));
	if (!is_ours || !take_key(&server->own, &path))
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "Open the whole address that 'tracemark view' printed.\n");
	if (!acts && strcmp(method, "GET") != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET is served.\n");
	/* An answer at the first call, before any body could come, would close the connection. */
	if (!*state) {
		*state = server;
		return MHD_YES;
	}
	return *upload_size ? MHD_NO : (acts ? act : serve)(server, connection, path);
}

static bool find_folder(struct server *server, const char *folder, struct error *error)
{
	struct stat status;

	server->source_folder = realpath(folder, NULL);
	if (!server->source_folder || stat(server->source_folder, &status) != 0)
		return error_set_errno(error, "cannot open the folder %s", folder);
	return S_ISDIR(status.st_mode) || error_set(error, "%s is not a folder", folder);
}

static bool make_entrance(struct entrance *entrance, uint16_t port, struct error *error)
{
	char digits[sizeof(entrance->key)];
	uint64_t key[2];

	if (getrandom(key, sizeof(key), 0) != sizeof(key))
		return error_set_errno(error, "cannot make a key");
	snprintf(digits, sizeof(digits), "%016" PRIx64 "%016" PRIx64, key[0], key[1]);
	memcpy(entrance->key, digits, sizeof(digits));
	snprintf(entrance->address, sizeof(entrance->address), "http://127.0.0.1:%u/%s/", port,
		 digits);
	return true;
}

static bool listen_on(struct server *server, uint16_t port, struct error *error)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);

	server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->socket < 0 ||
	    setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
	    bind(server->socket, (struct sockaddr *)&address, size) != 0 ||
	    listen(server->socket, SOMAXCONN) != 0 ||
	    getsockname(server->socket, (struct sockaddr *)&address, &size) != 0)
		return error_set_errno(error, "cannot listen on port %u of 127.0.0.1", port);
	return make_entrance(&server->own, ntohs(address.sin_port), error) &&
	       make_entrance(&server->ticket, ntohs(address.sin_port), error);
}

struct server *server_open(struct server_options options, struct error *error)
{
	struct server *server = allocate(1, sizeof(*server), error);

	if (!server)
		return NULL;
	server->socket = -1;
	if ((!options.source_folder || find_folder(server, options.source_folder, error)) &&
	    listen_on(server, options.port, error))
		return server;
	server_close(server);
	return NULL;
}

void server_let_control(struct server *server, struct server_control *control)
{
	server->control = control;
}

bool server_start(struct server *server, struct index *index, struct error *error)
{
	/* A thread for each connection, so that the totals of a long range hold up no pan. */
	server->index = index;
	server->daemon = MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
		NULL, take_request, server, MHD_OPTION_LISTEN_SOCKET, server->socket,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
	if (!server->daemon)
		return error_set(error, "cannot start the server");
	server->socket = -1;
	return true;
}

const char *server_address(const struct server *server)
{
	return server->own.address;
}

const char *server_ticket(const struct server *server)
{
	return server->ticket.address;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	close_if_open(server->socket);
	free(server->source_folder);
	free(server);
}
