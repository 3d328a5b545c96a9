#include "connectors/shared/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct name_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

weir_status pattern_compile(const weir_options *options, const char *key, name_pattern **out, weir_error *err) {
    const char *text = weir_option_text(options, key);
    int fault;
    size_t offset;
    *out = NULL;
    if (!text) return WEIR_OK;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                      PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_MATCH_INVALID_UTF, &fault, &offset, NULL);
    if (!code) {
        weir_error_set(err, weir_option_pos(options, key),
                       "this is no regular expression: it goes wrong at character %zu", offset + 1);
        weir_hint(err, "Write .* for any text, and \\. for a dot.");
        return WEIR_INVALID;
    }
    *out = weir_alloc(1, sizeof **out);
    **out = (name_pattern){code, pcre2_match_data_create(1, NULL)};
    return WEIR_OK;
}

bool pattern_matches(name_pattern *pattern, weir_bytes name) {
    return !pattern || pcre2_match(pattern->code, name.data, name.size, 0, 0, pattern->match, NULL) >= 0;
}

void pattern_free(name_pattern *pattern) {
    if (!pattern) return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}
