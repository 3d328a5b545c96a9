#include "sql/binder.h"

#include <strings.h>

#include "sql/expr/coercion.h"

ast_names hive_respell(binder *b, weir_schema columns, ast_names names) {
    names.items = arena_copy(b->memory, names.items, names.count * sizeof *names.items);
    for (ast_name *name = names.items; name < names.items + names.count; name++) {
        if (weir_schema_find(columns, name->text) >= 0) continue;
        for (uint32_t i = 0; i < columns.count; i++)
            if (strcasecmp(columns.fields[i].name, name->text) == 0) name->text = columns.fields[i].name;
    }
    return names;
}

/* Integers divide into a DOUBLE, and an array's elements count from 0. */
void hive_adapt_arguments(binder *b, const ast_expr *call, const expr **args) {
    if (call->args.count != 2 || !weir_type_is_integer(args[1]->type)) return;
    if (strcmp(call->text, "/") == 0 && weir_type_is_integer(args[0]->type))
        args[0] = bind_cast(b, args[0], TYPE_OF(WEIR_DOUBLE), CAST_PLAIN);
    else if (args[0]->type.id == WEIR_ARRAY && strcmp(call->text, "[]") == 0)
        bind_call(b, "+", call, (const expr *[]){args[1], bind_int(b, 1)}, 2, &args[1]);
}
