-- One row per run, with its latest verification: what `gridtally runs` prints.
with latest as (
    select run, arg_max(reproduced, verified) as reproduced, max(verified) as verified
    from verifications
    group by run
)
select
    runs.run,
    strftime(runs.started, '%Y-%m-%d %H:%M:%S') as started,
    runs.status,
    runs.job,
    runs.computed,
    runs.reused,
    runs.rejected,
    runs.seconds,
    coalesce(
        if(latest.reproduced, 'reproduced ', 'DIFFERED ') || strftime(latest.verified, '%Y-%m-%d %H:%M'), ''
    ) as verification,
    coalesce(left(split_part(runs.error, chr(10), 1), 60), '') as error
from runs
left join latest on latest.run = runs.run
order by runs.run
