#include "common/schema.h"

weir_schema schema_copy(arena *memory, weir_schema schema) {
    if (!schema.count) return (weir_schema){0};
    weir_field *fields = arena_copy(memory, schema.fields, schema.count * sizeof *fields);
    for (weir_field *field = fields; field < fields + schema.count; field++) {
        field->name = arena_strdup(memory, field->name);
        if (field->metadata) field->metadata = arena_strdup(memory, field->metadata);
        field->type.children = schema_copy(memory, (weir_schema){field->type.children, field->type.child_count}).fields;
    }
    return (weir_schema){fields, schema.count};
}
