"""The queries of the built-in pipelines and of the store."""
