#include "connectors/kafka/jaas.h"

#define BLANKS " \t\r\n"

static bool take(const char **at, char sign) {
    *at += strspn(*at, BLANKS);
    if (**at != sign) return false;
    ++*at;
    return true;
}

/* After a backslash, as Java's StreamTokenizer has it. */
static char unescape(const char **at) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char first = *(*at)++;
    if (first < '0' || first > '7') return strchr(letters, first) ? meanings[strchr(letters, first) - letters] : first;
    int code = first - '0';
    for (int more = first <= '3' ? 2 : 1; more && **at >= '0' && **at <= '7'; more--) code = code * 8 + *(*at)++ - '0';
    return (char)code;
}

/* Bare or quoted. NULL if there is none. */
static const char *take_word(const char **at, arena *memory) {
    char quote = take(at, '"') ? '"' : take(at, '\'') ? '\'' : 0;
    if (!quote) {
        size_t size = strcspn(*at, BLANKS "=;\"'");
        *at += size;
        return size ? arena_copy(memory, *at - size, size) : NULL;
    }
    char *word = arena_alloc(memory, strlen(*at) + 1, 1);
    for (char *end = word; **at;) {
        char c = *(*at)++;
        if (c == quote) return word;
        *end++ = c == '\\' && **at ? unescape(at) : c;
    }
    return NULL;
}

const char *kafka_jaas_parse(const char *text, arena *memory, kafka_login *out) {
    static const char malformed[] = "is not of the form: module, flag, options and a semicolon";
    *out = (kafka_login){0};
    const char *module = take_word(&text, memory);
    if (!module || !take_word(&text, memory)) return malformed;
    /* The package varies, as Flink's jars shade it. */
    const char *name = strrchr(module, '.') ? strrchr(module, '.') + 1 : module;
    if (strcmp(name, "PlainLoginModule") != 0 && strcmp(name, "ScramLoginModule") != 0)
        return "names a module other than PlainLoginModule and ScramLoginModule";
    while (!take(&text, ';') && *text) {
        const char *key = take_word(&text, memory), *value = key && take(&text, '=') ? take_word(&text, memory) : NULL;
        if (!value) return malformed;
        if (strcmp(key, "username") == 0)
            out->username = value;
        else if (strcmp(key, "password") == 0)
            out->password = value;
        else if (strcmp(key, "serviceName") != 0) /* only Kerberos reads that */
            return "has an option other than username and password";
    }
    if (text[strspn(text, BLANKS)]) return "has more than one module";
    return out->username && out->password ? NULL : "lacks username or password";
}
