#include "replica/url.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"
#define MAX_PORT 65535

static petal_status malformed(const char *problem, petal_error *error)
{
    return pt_fail(error, PETAL_INVALID, "the URL %s; its form is nats://HOST:PORT[,HOST:PORT...]/NAME",
                   problem);
}

/* Returns what follows "nats://" or "tls://", or else `text` itself. */
static char *skip_scheme(char *text, pt_url *url)
{
    if (strncmp(text, "nats://", strlen("nats://")) == 0)
        return text + strlen("nats://");
    if (strncmp(text, "tls://", strlen("tls://")) != 0)
        return text;
    url->tls = true;
    return text + strlen("tls://");
}

static const char *percent_decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        *out = *in;
        if (*in == '%' && strspn(in + 1, HEX_DIGITS) >= 2) {
            *out = (char)strtoul((const char[]){in[1], in[2], 0}, NULL, 16);
            in += 2;
        }
        out++;
    }
    *out = '\0';
    return text;
}

static void parse_credentials(char *text, pt_url *url)
{
    char *colon = strchr(text, ':');
    if (colon) {
        *colon = '\0';
        url->password = percent_decode(colon + 1);
    }
    *(colon ? &url->user : &url->token) = percent_decode(text);
}

static bool is_host(const char *text)
{
    const bool is_ipv6 = *text == '[';
    const char *rest =
        is_ipv6 ? text + 1 + strspn(text + 1, HEX_DIGITS ":.") : text + strspn(text, NAME_CHARACTERS ".");
    if (rest == text || (is_ipv6 && *rest++ != ']'))
        return false;
    if (*rest == '\0')
        return true;
    const unsigned long port = strtoul(rest + 1, NULL, 10);
    return *rest == ':' && rest[1 + strspn(rest + 1, DIGITS)] == '\0' && port >= 1 && port <= MAX_PORT;
}

static petal_status parse_hosts(char *text, pt_url *url, petal_error *error)
{
    while (text) {
        const char *host = skip_scheme(strsep(&text, ","), url);
        if (!is_host(host))
            return malformed("has a bad host or port", error);
        if (url->host_count == PT_MAX_HOSTS)
            return pt_fail(error, PETAL_INVALID, "the URL has more than %d hosts", PT_MAX_HOSTS);
        url->hosts[url->host_count++] = host;
    }
    return PETAL_OK;
}

static petal_status check_name(const char *name, petal_error *error)
{
    const size_t length = strlen(name);
    const size_t suffix = strlen(PT_CHECKPOINTS_SUFFIX);
    if (length > PT_MAX_LOG_NAME || strspn(name, NAME_CHARACTERS) != length)
        return pt_fail(error, PETAL_INVALID, "a log's name is up to %d letters, digits, \"-\" and \"_\"",
                       PT_MAX_LOG_NAME);
    if (length >= suffix && strcmp(name + length - suffix, PT_CHECKPOINTS_SUFFIX) == 0)
        return pt_fail(error, PETAL_INVALID, "a log's name cannot end in " PT_CHECKPOINTS_SUFFIX);
    return PETAL_OK;
}

petal_status pt_url_parse(const char *text, pt_url *url, petal_error *error)
{
    *url = (pt_url){0};
    if (!text)
        return pt_fail_null(error, "the URL");
    url->text = strdup(text);
    if (!url->text)
        return pt_fail_no_memory(error);
    char *rest = skip_scheme(url->text, url);
    if (rest == url->text)
        return malformed("does not start with nats:// or tls://", error);
    char *at = strrchr(rest, '@');
    if (at) {
        *at = '\0';
        parse_credentials(rest, url);
        rest = at + 1;
    }
    char *slash = strrchr(rest, '/');
    if (!slash || slash[1] == '\0' || slash[-1] == '/')
        return malformed("does not end in a log's name", error);
    *slash = '\0';
    url->name = slash + 1;
    TRY(parse_hosts(rest, url, error));
    return check_name(url->name, error);
}

void pt_url_deinit(pt_url *url)
{
    free(url->text);
    *url = (pt_url){0};
}
