/* What a GRAPH_CALC node does, as the planner writes it and calc.c reads it. */
#ifndef SQL_EXPR_PROGRAM_H
#define SQL_EXPR_PROGRAM_H

#include "sql/expr/expr.h"

/* What becomes of a value that the sink's column does not admit. The numbers are stored in job records. */
typedef enum { NULLS_PASS, NULLS_FAIL, NULLS_DROP, NULL_RULES } null_rule;
typedef enum { LENGTHS_PASS, LENGTHS_FAIL, LENGTHS_FIT, LENGTH_RULES } length_rule;

typedef struct {
    const expr *value;
    null_rule nulls;
    length_rule lengths;
} program_column;

typedef struct {
    const expr *filter; /* or NULL */
    program_column *columns;
    uint32_t column_count;

    /* These serve error messages. Either key may be empty. */
    const char *table; /* that the output goes into, or "" */
    weir_key input_key, output_key;
} program;

/* positions is as for pack_expr. The keys are written as they are. */
void program_encode(const program *p, const uint32_t *positions, weir_buffer *out);
/* False if the bytes are not a program from input to output. */
bool program_decode(weir_bytes encoded, weir_schema input, weir_schema output, arena *memory, program *out);

#endif
