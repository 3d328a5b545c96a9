#include "connectors/mysql/key.h"

#include "common/scan.h"
#include "connectors/mysql/quote.h"

/* Well below any max_allowed_packet in use. */
enum { MAX_QUESTION_BYTES = 256 << 10 };

static const mysql_column *part_column(const mysql_table *table, uint32_t part) {
    return &table->columns[table->key[part].column];
}

mysql_value *mysql_key_of(const mysql_table *table, const mysql_value *row, arena *memory) {
    mysql_value *key = arena_alloc(memory, table->key_count, sizeof *key);
    for (uint32_t i = 0; i < table->key_count; i++) {
        key[i].null = row[table->key[i].column].null;
        if (key[i].null) continue;
        key[i] = row[table->key[i].column];
        mysql_value_keep(part_column(table, i), &key[i], memory);
    }
    return key;
}

void mysql_key_pack(weir_buffer *out, const mysql_table *table, const mysql_value *key) {
    pack_uint(out, key != NULL);
    for (uint32_t i = 0; key && i < table->key_count; i++) mysql_value_pack(out, part_column(table, i), &key[i]);
}

mysql_value *mysql_key_unpack(unpacker *in, const mysql_table *table, arena *memory) {
    if (!unpack_bool(in)) return NULL;
    mysql_value *key = arena_alloc(memory, table->key_count, sizeof *key);
    for (uint32_t i = 0; i < table->key_count; i++) key[i] = mysql_value_unpack(in, part_column(table, i), memory);
    return key;
}

/* The bare column, not column->sql, so that the index serves. A SET is the exception: as a number it has a sign. */
static void write_part(weir_buffer *sql, const mysql_column *column) {
    arena scratch = {0};
    weir_buffer_append_text(sql,
                            column->kind == MYSQL_KIND_SET ? column->sql : mysql_quote_name(&scratch, column->name));
    arena_release(&scratch);
}

static void write_comparison(weir_buffer *sql, const mysql_column *column, const char *relation,
                             const mysql_value *value) {
    write_part(sql, column);
    weir_buffer_printf(sql, " %s ", relation);
    mysql_value_literal(sql, column, value);
}

/* Spelt out as (a > 1 OR a = 1 AND (b >= 2)), because MariaDB uses no index for (a, b) >= (1, 2). */
void mysql_key_write_bound(weir_buffer *sql, const mysql_table *table, const mysql_value *bound, bool is_start,
                           bool inclusive) {
    for (uint32_t i = 0; i < table->key_count; i++) {
        bool last = i + 1 == table->key_count, greater = is_start != table->key[i].descending;
        const char *beyond = greater ? ">" : "<", *from = greater ? ">=" : "<=";
        weir_buffer_append_byte(sql, '(');
        write_comparison(sql, part_column(table, i), last && inclusive ? from : beyond, &bound[i]);
        if (last) break;
        weir_buffer_append_text(sql, " OR ");
        write_comparison(sql, part_column(table, i), "=", &bound[i]);
        weir_buffer_append_text(sql, " AND ");
    }
    for (uint32_t i = 0; i < table->key_count; i++) weir_buffer_append_byte(sql, ')');
}

void mysql_key_write_condition(weir_buffer *sql, const mysql_table *table, mysql_key_range range) {
    if (!range.start && range.end && !mysql_table_key_is_unique(table)) {
        write_part(sql, part_column(table, 0));
        weir_buffer_append_text(sql, " IS NULL OR ");
    }
    if (range.start) mysql_key_write_bound(sql, table, range.start, true, true);
    if (range.start && range.end) weir_buffer_append_text(sql, " AND ");
    if (range.end) mysql_key_write_bound(sql, table, range.end, false, false);
    if (!range.start && !range.end) weir_buffer_append_text(sql, "TRUE");
}

void mysql_key_write_order(weir_buffer *sql, const mysql_table *table, bool backwards) {
    for (uint32_t i = 0; i < table->key_count; i++) {
        weir_buffer_append_text(sql, i ? ", " : " ORDER BY ");
        write_part(sql, part_column(table, i));
        if (table->key[i].descending != backwards) weir_buffer_append_text(sql, " DESC");
    }
}

static bool needs_collation(const mysql_column *column, const mysql_value *a, const mysql_value *b) {
    return column->kind == MYSQL_KIND_TEXT && !weir_bytes_equal(a->bytes, b->bytes);
}

static void write_pair(weir_buffer *sql, const char *opening, const mysql_column *column, const mysql_value *a,
                       const char *between, const mysql_value *b) {
    weir_buffer_append_text(sql, opening);
    mysql_value_literal(sql, column, a);
    weir_buffer_append_text(sql, between);
    mysql_value_literal(sql, column, b);
    weir_buffer_append_byte(sql, ')');
}

/* Each question's answer is one digit: 0, 1 or 2 for before, equal or after. */
static void write_questions(weir_buffer *sql, const mysql_table *table, const mysql_value *a, const mysql_value *b) {
    for (uint32_t i = 0; i < table->key_count; i++) {
        const mysql_column *column = part_column(table, i);
        if (!needs_collation(column, &a[i], &b[i])) continue;
        if (column->form == MYSQL_FORM_PLAIN) {
            write_pair(sql, ",1+STRCMP(", column, &a[i], ",", &b[i]);
        } else {
            write_pair(sql, ",(", column, &a[i], ">", &b[i]);
            write_pair(sql, "+(", column, &a[i], ">=", &b[i]);
        }
    }
}

/* Takes the answers to what write_questions asked about the same two keys. */
static int compare_keys(const mysql_table *table, const mysql_value *a, const mysql_value *b, weir_bytes *answers,
                        bool *unanswered) {
    int order = 0;
    for (uint32_t i = 0; i < table->key_count; i++) {
        const mysql_column *column = part_column(table, i);
        int32_t answer = 1 + mysql_value_compare(column, &a[i], &b[i]);
        if (needs_collation(column, &a[i], &b[i]) && !scan_number(answers, 1, &answer)) *unanswered = true;
        if (!order) order = table->key[i].descending ? 1 - answer : answer - 1;
    }
    return order;
}

static uint32_t middle_of(const mysql_key_search *search) {
    return search->place + (search->limit - search->place) / 2;
}

static weir_status ask(mysql_client *client, weir_buffer *questions, weir_bytes *answers, weir_error *err) {
    if (!questions->size) return WEIR_OK;
    WEIR_TRY(mysql_client_connect(client, err));
    WEIR_TRY(mysql_client_query(client, err, "SELECT CONCAT(''%s) AS answers", weir_buffer_text(questions)));
    return mysql_client_expect_value(client, answers, err);
}

/* Halves the bounds left to as many of the searches as fit in one query, and cuts *count to their number. */
static weir_status halve(mysql_client *client, const mysql_table *table, const mysql_value *const *bounds,
                         mysql_key_search *searches, size_t *count, weir_error *err) {
    weir_buffer questions = {0};
    weir_bytes answers = {0};
    mysql_key_search *end = searches;
    for (; end < searches + *count && questions.size < MAX_QUESTION_BYTES; end++)
        if (end->place < end->limit) write_questions(&questions, table, end->key, bounds[middle_of(end)]);
    *count = (size_t)(end - searches);
    weir_status status = ask(client, &questions, &answers, err);
    weir_buffer_free(&questions);
    WEIR_TRY(status);
    bool unanswered = false;
    for (mysql_key_search *search = searches; search < end; search++) {
        if (search->place == search->limit) continue;
        uint32_t middle = middle_of(search);
        if (compare_keys(table, search->key, bounds[middle], &answers, &unanswered) >= 0)
            search->place = middle + 1;
        else
            search->limit = middle;
    }
    return unanswered ? weir_fail(err, WEIR_INVALID, "the server cannot compare keys of table %s", table->sql)
                      : WEIR_OK;
}

weir_status mysql_key_locate(mysql_client *client, const mysql_table *table, const mysql_value *const *bounds,
                             uint32_t bound_count, mysql_key_search *searches, size_t count, weir_error *err) {
    for (size_t i = 0; i < count; i++)
        searches[i] = (mysql_key_search){.key = searches[i].key,
                                         .limit = bound_count && !searches[i].key->null ? bound_count : 0};
    for (uint32_t left = bound_count; left; left /= 2) {
        for (size_t done = 0, step; done < count; done += step) {
            step = count - done;
            WEIR_TRY(halve(client, table, bounds, searches + done, &step, err));
        }
    }
    return WEIR_OK;
}
