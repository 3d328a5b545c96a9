#include "connectors/shared/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>

#define CONNECT_SECONDS 20L
#define SILENCE_SECONDS 120L
#define CANCEL_POLL_MS 100
#define PATIENCE_MS 2000

struct http_client {
    const weir_context *context;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    const http_request *request;
    uint64_t sent;
    weir_buffer body;
    char fault[CURL_ERROR_SIZE];
};

static void start_library(void) {
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

http_client *http_new(const weir_context *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    http_client *c = weir_alloc(1, sizeof *c);
    *c = (http_client){.context = context, .multi = curl_multi_init(), .easy = curl_easy_init()};
    c->headers = curl_slist_append(curl_slist_append(NULL, "Content-Type: application/octet-stream"), "Expect:");
    return c;
}

void http_free(http_client *c) {
    if (!c) return;
    curl_easy_cleanup(c->easy);
    curl_multi_cleanup(c->multi);
    curl_slist_free_all(c->headers);
    weir_buffer_free(&c->body);
    free(c);
}

static size_t receive(const char *data, size_t one, size_t size, void *self) {
    http_client *c = self;
    if (c->body.size + one * size > c->request->max_reply_bytes) return 0;
    weir_buffer_append(&c->body, data, one * size);
    return one * size;
}

static size_t supply(char *out, size_t one, size_t size, void *self) {
    http_client *c = self;
    size = WEIR_MIN(one * size, c->request->body_bytes - c->sent);
    size_t given = size ? c->request->read(c->request->owner, c->sent, out, size) : 0;
    c->sent += given;
    return given || !size ? given : CURL_READFUNC_ABORT;
}

/* For a connection that turns out to be closed. */
static int rewind_body(void *self, curl_off_t offset, int origin) {
    ((http_client *)self)->sent = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static void prepare(http_client *c, const http_request *request) {
    CURL *easy = c->easy;
    curl_easy_reset(easy);
    c->request = request;
    c->sent = c->body.size = 0;
    *c->fault = 0;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, SILENCE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, c->fault);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, c);
    if (strcmp(request->method, "PUT") != 0 && !request->body_bytes) return;
    curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, c->headers);
    curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_bytes);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, supply);
    curl_easy_setopt(easy, CURLOPT_READDATA, c);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, c);
}

static CURLcode transfer(http_client *c, const char *server) {
    int64_t patient_until_ms = weir_clock_ms() + PATIENCE_MS;
    bool has_said_so = false;
    int running = 1;
    curl_multi_add_handle(c->multi, c->easy);
    while (curl_multi_perform(c->multi, &running) == CURLM_OK && running && !weir_cancelled(c->context)) {
        curl_multi_poll(c->multi, NULL, 0, CANCEL_POLL_MS, NULL);
        if (has_said_so || weir_clock_ms() < patient_until_ms) continue;
        char *reason = weir_format("waiting for an answer from %s", server);
        weir_set_waiting(c->context, reason);
        free(reason);
        has_said_so = true;
    }
    if (has_said_so) weir_set_waiting(c->context, NULL);
    const CURLMsg *outcome = curl_multi_info_read(c->multi, &running);
    CURLcode code = outcome ? outcome->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(c->multi, c->easy);
    return code;
}

weir_status http_send(http_client *c, const http_request *request, http_reply *reply, weir_error *err) {
    const char *slashes = strstr(request->url, "//"), *host = slashes ? slashes + 2 : request->url;
    char *server = weir_strndup(host, strcspn(host, "/?"));
    prepare(c, request);
    CURLcode code = transfer(c, server);
    *reply = (http_reply){.body = {(const uint8_t *)weir_buffer_text(&c->body), c->body.size}};
    curl_easy_getinfo(c->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(c->easy, CURLINFO_REDIRECT_URL, &reply->location);
    weir_status status = WEIR_OK;
    if (code != CURLE_OK && weir_cancelled(c->context))
        status = weir_fail(err, WEIR_CANCELLED, "cancelled");
    else if (code == CURLE_WRITE_ERROR)
        status = weir_fail(err, WEIR_INVALID, "the answer from %s is too long", server);
    else if (code != CURLE_OK)
        status = weir_fail(err,
                           code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_URL_MALFORMAT ? WEIR_INVALID
                                                                                                 : WEIR_UNAVAILABLE,
                           "no answer from %s: %s", server, *c->fault ? c->fault : curl_easy_strerror(code));
    free(server);
    return status;
}

void http_append_path(weir_buffer *out, const char *text) {
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        weir_buffer_printf(out, isalnum(*at) || strchr("/-._", *at) ? "%c" : "%%%02X", *at);
}
