-- Replaces the rows of a PostgreSQL table with a selection from MySQL. Readers see all the old rows or all the new.
-- Both tables: notes (id INT PRIMARY KEY, name VARCHAR(100), memo TEXT).
SET 'execution.runtime-mode' = 'batch';
SET 'parallelism.default' = '4';

CREATE TABLE notes (id INT, name STRING, memo STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'jdbc',
  'url' = '${MYSQL_URL}',
  'table-name' = 'notes',
  'username' = 'weir',
  'password' = '${MYSQL_PASSWORD}'
);

CREATE TABLE notes_copy (id INT, name STRING, memo STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'jdbc',
  'url' = '${PG_URL}',
  'table-name' = 'notes',
  'username' = 'weir',
  'password' = '${PG_PASSWORD}'
);

INSERT OVERWRITE notes_copy SELECT * FROM notes WHERE memo IS NOT NULL;
