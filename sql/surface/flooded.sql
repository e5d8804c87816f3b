-- One row per chamber that outside air reaches. Chamber 0 is the outside itself.
with recursive openings as materialized (
    select input, source, target from passages
    union all
    select input, target, source from passages where source <> 0
),
flood (input, chamber) as (
    select input, 0::uinteger from grids
    union
    select openings.input, openings.target
    from flood
    inner join openings on openings.input = flood.input and openings.source = flood.chamber
)
select input, chamber from flood
