-- One row per table of a run that has a digest.
with pipelines as (
    select run, unnest(map_keys(pipelines)) as pipeline, unnest(map_values(pipelines)).tables as tables
    from read_json($manifests, format = 'newline_delimited', hive_partitioning = false,
        maximum_object_size = 268435456, columns = {
        run: 'bigint', pipelines: 'map(varchar, struct(tables map(varchar, struct(rows bigint, digest varchar))))'
    })
),
tables as (
    select run, pipeline, unnest(map_keys(tables)) as stage, unnest(map_values(tables)) as described
    from pipelines
)
select run, pipeline, stage, described.rows as "rows", described.digest as digest
from tables
where described.digest is not null
