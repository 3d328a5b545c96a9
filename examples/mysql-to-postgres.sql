-- Keeps a PostgreSQL table equal to a MariaDB one. Both databases need
--   CREATE TABLE notes (id INT PRIMARY KEY, name VARCHAR(100), memo TEXT);
-- Run it with the variables below in the environment:
--   weir run examples/mysql-to-postgres.sql --state-dir state
CREATE TABLE notes (id INT, name STRING, memo STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc',
  'hostname' = 'localhost',
  'port' = '${MYSQL_PORT}',
  'username' = 'weir',
  'password' = '${MYSQL_PASSWORD}',
  'database-name' = '${MYSQL_DATABASE}',
  'table-name' = 'notes'
);

CREATE TABLE notes_copy (id INT, name STRING, memo STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'jdbc', -- or 'gbase8c'
  'url' = '${PG_URL}', -- jdbc:postgresql://localhost:5432/shop
  'username' = 'weir',
  'password' = '${PG_PASSWORD}',
  'table-name' = 'notes'
);

INSERT INTO notes_copy SELECT * FROM notes;
