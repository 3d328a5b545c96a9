#include "common/savepoint.h"

#include "common/seal.h"
#include "common/state.h"

static const seal_kind savepoint_kind = {"weir savepoint", SAVEPOINT_FORMAT};

void outline_append(weir_buffer *out, const graph *g) {
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++)
        if (node->kind != GRAPH_CALC) weir_buffer_append(out, node->id, strlen(node->id) + 1);
}

static bool outline_has(weir_bytes outline, const char *id) {
    for (size_t at = 0, size; at < outline.size; at += size + 1) {
        size = strnlen((const char *)outline.data + at, outline.size - at);
        if (weir_bytes_equal((weir_bytes){outline.data + at, size}, weir_bytes_of(id))) return true;
    }
    return false;
}

weir_status outline_check(weir_bytes outline, const graph *g, weir_error *err) {
    if (weir_option_bool(&g->settings, "execution.state-recovery.ignore-unclaimed-state")) return WEIR_OK;
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++) {
        bool has_state = node->kind == GRAPH_MATERIALIZE || node->kind == GRAPH_NORMALIZE || node->kind == GRAPH_LIMIT;
        if (!has_state || outline_has(outline, node->id)) continue;
        weir_error_set(err, (weir_sql_pos){0},
                       "cannot resume: the job now needs state for \"%s\", which was never kept", node->id);
        weir_hint(err,
                  "Keep the query and its keys as they were, or start the job anew. To go on without that state, set "
                  "'execution.state-recovery.ignore-unclaimed-state' to 'true'.");
        return WEIR_INVALID;
    }
    return WEIR_OK;
}

/* How well a graph fits: its tables count for more than its name. */
static int fit_of(weir_bytes outline, const char *name, const graph *g) {
    if (graph_result(g)) return 0;
    bool same_tables = true;
    for (const graph_node *node = g->nodes; node < g->nodes + g->node_count; node++)
        same_tables &= !node->connector || outline_has(outline, node->id);
    return 1 + 2 * same_tables + (strcmp(g->name, name) == 0);
}

weir_status outline_choose(weir_bytes outline, const char *name, const graph *graphs, uint32_t count, uint32_t *chosen,
                           weir_error *err) {
    int best = 0;
    uint32_t ties = 0;
    for (uint32_t i = 0; i < count; i++) {
        int fit = fit_of(outline, name, &graphs[i]);
        if (fit > best) *chosen = i;
        ties = fit > best ? 1 : ties + (fit == best);
        best = WEIR_MAX(best, fit);
    }
    if (best && ties == 1) return WEIR_OK;
    weir_error_set(err, (weir_sql_pos){0}, "cannot tell which INSERT of the script continues job %s: %s", name,
                   best > 1 ? "several fit" : "none has its tables");
    weir_hint(err, "Keep the tables' names as they were, or give a script with that INSERT alone.");
    return WEIR_INVALID;
}

void savepoint_encode(weir_buffer *out, const savepoint *s) {
    weir_buffer contents = {0};
    pack_bytes(&contents, s->name);
    pack_bytes(&contents, s->outline);
    pack_uint(&contents, s->checkpoint);
    state_copy_without_committables(&contents, s->handles);
    seal_make(out, savepoint_kind, weir_buffer_view(&contents));
    weir_buffer_append(out, contents.data, contents.size);
    weir_buffer_free(&contents);
}

weir_status savepoint_decode(weir_bytes file, const char *place, savepoint *out, weir_error *err) {
    seal_verdict verdict = seal_open(&file, savepoint_kind, place, err);
    if (verdict == SEAL_DAMAGED)
        weir_hint(err,
                  "Give the whole file that `weir savepoint` or `weir stop` wrote. Flink's savepoints cannot be read.");
    if (verdict != SEAL_GOOD) return WEIR_INVALID;
    unpacker in = {.input = file};
    out->name = unpack_bytes(&in);
    out->outline = unpack_bytes(&in);
    out->checkpoint = unpack_uint(&in);
    out->handles = (weir_bytes){file.data + in.offset, file.size - in.offset};
    bool whole = !in.failed && out->checkpoint <= INT64_MAX / 2 && state_is_well_formed(out->handles) &&
                 (out->checkpoint || !out->handles.size);
    return whole ? WEIR_OK : weir_fail(err, WEIR_INVALID, "cannot read %s: it holds no savepoint", place);
}
