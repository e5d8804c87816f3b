"""The built-in pipelines and bingo rules, as YAML."""
