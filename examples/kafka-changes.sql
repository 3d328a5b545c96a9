-- Turns Debezium's changes in the topic shop.notes into the latest row of each key, in the topic notes-latest.
--   KAFKA_BROKERS=localhost:9092 weir run examples/kafka-changes.sql --state-dir state
CREATE TABLE changes (id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'kafka',
  'topic' = 'shop.notes',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'properties.group.id' = 'notes', -- shows the job's progress to Kafka's tools
  'scan.startup.mode' = 'earliest-offset',
  'value.format' = 'debezium-json'
);

CREATE TABLE latest (id INT, v STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'notes-latest',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'key.format' = 'json',
  'value.format' = 'json'
);

INSERT INTO latest SELECT * FROM changes;
