"""SQL with the answers that Flink gave, and the tools that record and check them."""
