/* Finds a table's files. */
#include "connectors/filesystem/filesystem.h"

#include <errno.h>
#include <fts.h>
#include <strings.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define PATTERN "source.path.regex-pattern"

typedef struct {
    const weir_table *table;
    arena *memory;
    char *root;
    pcre2_code *pattern; /* or NULL */
    pcre2_match_data *match;
    const char **paths;
    uint32_t count;
} lister;

static weir_status compile_pattern(lister *l, weir_error *err) {
    const char *text = weir_option_text(&l->table->options, PATTERN);
    int code;
    size_t offset;
    if (!text) return WEIR_OK;
    l->pattern = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                               PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_MATCH_INVALID_UTF, &code, &offset, NULL);
    if (l->pattern) return WEIR_OK;
    weir_error_set(err, weir_option_pos(&l->table->options, PATTERN),
                   "this is no regular expression: it goes wrong at character %zu", offset + 1);
    weir_hint(err, "It must match a file's whole path, as in .*\\.csv");
    return WEIR_INVALID;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static weir_status fail(const lister *l, const char *path, const char *cause, const char *hint, weir_error *err) {
    weir_error_set(err, weir_option_pos(&l->table->options, "path"), "cannot read %s for table \"%s\": %s", path,
                   l->table->name, cause);
    weir_hint(err, "%s", hint);
    return WEIR_INVALID;
}

/* Flink unpacks these by their names. */
static bool is_compressed(const char *name) {
    static const char *const endings[] = {".gz", ".gzip", ".bz2", ".xz", ".zst", ".deflate"};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < WEIR_COUNT(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0) return true;
    return false;
}

static weir_status visit(lister *l, FTS *walk, FTSENT *entry, weir_error *err) {
    if (entry->fts_level > FTS_ROOTLEVEL && (*entry->fts_name == '.' || *entry->fts_name == '_')) {
        fts_set(walk, entry, FTS_SKIP);
        return WEIR_OK;
    }
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP) return WEIR_OK;
    bool has_failed = entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR;
    if (has_failed)
        return fail(l, entry->fts_path, strerror(entry->fts_errno),
                    "Correct 'path', or let Weir's user read it on every host.", err);
    if (l->pattern && pcre2_match(l->pattern, (PCRE2_SPTR)entry->fts_path, entry->fts_pathlen, 0, 0, l->match, NULL) ==
                          PCRE2_ERROR_NOMATCH)
        return WEIR_OK;
    if (entry->fts_info != FTS_F)
        return fail(l, entry->fts_path, "it is no plain file", "Move it away, or leave it out with '" PATTERN "'.",
                    err);
    if (is_compressed(entry->fts_name))
        return fail(l, entry->fts_path, "compressed files are not supported", "Unpack it first.", err);
    *ARENA_PUSH(l->memory, l->paths, l->count) = arena_strdup(l->memory, entry->fts_path + strlen(l->root));
    return WEIR_OK;
}

weir_status filesystem_list(const weir_table *table, arena *memory, const char ***paths, uint32_t *count,
                            weir_error *err) {
    lister l = {.table = table, .memory = memory, .root = (char *)filesystem_root(table, memory)};
    WEIR_TRY(compile_pattern(&l, err));
    l.match = pcre2_match_data_create(1, NULL);
    FTS *walk = fts_open((char *[]){l.root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    weir_status status = walk ? WEIR_OK : fail(&l, l.root, strerror(errno), "Correct 'path'.", err);
    for (FTSENT *entry; status == WEIR_OK && (entry = fts_read(walk));) status = visit(&l, walk, entry, err);
    if (walk) fts_close(walk);
    pcre2_match_data_free(l.match);
    pcre2_code_free(l.pattern);
    *paths = l.paths;
    *count = l.count;
    return status;
}
