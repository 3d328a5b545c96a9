#include "cli/shell_commands.h"

#include <strings.h>

#include "sql/lexer.h"

const char shell_help[] =
    "A statement may take several lines, and ends with a semicolon.\n\n"
    "  SELECT ...                            Shows rows. Ctrl-C ends the query.\n"
    "  INSERT INTO ...                       Starts a job. One that never ends runs on behind the prompt.\n"
    "  SHOW JOBS; STOP JOB 'id'              Add WITH SAVEPOINT to keep the job's state.\n"
    "  CREATE, ALTER, DROP, USE              For catalogs, databases, tables and views.\n"
    "  SHOW TABLES; SHOW CREATE TABLE t      Also CATALOGS, DATABASES, VIEWS and FUNCTIONS.\n"
    "  DESCRIBE t; EXPLAIN ...\n"
    "  SET; SET 'key' = 'value'; RESET       'sql-client.execution.result-mode' is table, changelog or tableau.\n"
    "  HELP, CLEAR, QUIT\n\n"
    "Tab completes keywords, tables and columns. Up, Down and Ctrl-R go through the history.\n";

shell_command shell_command_of(weir_bytes statement) {
    static const struct {
        const char *word;
        shell_command command;
    } commands[] = {{"QUIT", SHELL_QUIT}, {"EXIT", SHELL_QUIT}, {"HELP", SHELL_HELP}, {"CLEAR", SHELL_CLEAR}};
    arena memory = {0};
    lexer l = lexer_start(statement, 1);
    token word, next;
    weir_error ignored;
    bool is_alone = lexer_next(&l, &memory, &word, &ignored) == WEIR_OK && word.kind == TOKEN_WORD &&
                    lexer_next(&l, &memory, &next, &ignored) == WEIR_OK &&
                    (next.kind == TOKEN_END || (next.kind == TOKEN_SYMBOL && *next.text == ';'));
    shell_command found = SHELL_SQL;
    for (size_t i = 0; is_alone && i < WEIR_COUNT(commands); i++)
        if (strcasecmp(word.text, commands[i].word) == 0) found = commands[i].command;
    arena_release(&memory);
    return found;
}
