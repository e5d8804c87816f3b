"""From a job file to a published run. The engine reaches stages only through the names in the YAML."""
