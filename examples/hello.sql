-- Needs no database: weir run examples/hello.sql
CREATE TABLE numbers (n INT) WITH (
  'connector' = 'datagen',
  'fields.n.kind' = 'sequence',
  'fields.n.start' = '1',
  'fields.n.end' = '10'
);

SELECT n, n * n AS square, CAST(n / 4.0 AS DECIMAL(4, 2)) AS quarter FROM numbers WHERE n % 2 = 1;
