-- One row per stage that a run ran, with its seconds summed over all batches.
with pipelines as (
    select run, unnest(map_keys(pipelines)) as pipeline, unnest(map_values(pipelines)) as described
    from read_json($manifests, format = 'newline_delimited', hive_partitioning = false,
        maximum_object_size = 268435456, columns = {
        run: 'bigint', pipelines: 'map(varchar, struct(run bigint, stages map(varchar, struct(seconds double))))'
    })
)
select
    run,
    pipeline,
    unnest(map_keys(described.stages)) as stage,
    unnest(map_values(described.stages)).seconds as seconds
from pipelines
where described.run = run
