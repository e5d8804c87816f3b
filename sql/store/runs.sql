-- One row per run, failed ones too.
with manifests as (
    select *, list_filter(map_values(pipelines), lambda pipeline: pipeline.run = run) as ran
    from read_json($manifests, format = 'newline_delimited', hive_partitioning = false,
        maximum_object_size = 268435456, columns = {
        run: 'bigint', started: 'timestamptz', seconds: 'double', status: 'varchar', job: 'varchar', error: 'varchar',
        versions: 'map(varchar, varchar)',
        pipelines: 'map(varchar, struct(run bigint, counts struct(computed bigint, reused bigint, rejected bigint)))'
    })
)
select
    run,
    started,
    status,
    seconds,
    job,
    list_sum([pipeline.counts.computed for pipeline in ran])::bigint as computed,
    list_sum([pipeline.counts.reused for pipeline in ran])::bigint as reused,
    list_sum([pipeline.counts.rejected for pipeline in ran])::bigint as rejected,
    error,
    versions
from manifests
