#include "sql/answer.h"

#include "sql/expr/coercion.h"

void answer_begin(session_answer *a, arena *memory, const char *const *names) {
    weir_field *fields = NULL;
    for (; *names; names++)
        *ARENA_PUSH(memory, fields, a->schema.count) = (weir_field){
            .name = *names + (**names == '?'), .type = **names == '?' ? TYPE_OF(WEIR_BOOLEAN) : TYPE_STRING};
    a->schema.fields = fields;
    weir_batch_init(&a->rows, a->schema);
}

void answer_add(session_answer *a, const char *const *cells) {
    for (uint32_t i = 0; i < a->schema.count; i++) {
        weir_column *column = &a->rows.columns[i];
        if (a->schema.fields[i].type.id == WEIR_BOOLEAN)
            weir_column_append_int(column, cells[i] != NULL);
        else if (cells[i])
            weir_column_append_bytes(column, cells[i], strlen(cells[i]));
        else
            weir_column_append_null(column);
    }
    weir_batch_end_row(&a->rows, WEIR_INSERT);
}

void answer_with_text(session_answer *a, arena *memory, const char *text) {
    answer_begin(a, memory, (const char *[]){"result", NULL});
    answer_add(a, &text);
    a->is_text = true;
}
