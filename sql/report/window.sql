-- One row per cell of a box in an input that is solid (kind 1) or sealed air (kind 2). The others are outside air.
with stretches as (
    select 1 as kind, x, 64 as length, y, z, bits from rods where input = $input
    union all
    select 2, gaps.x, gaps.length, gaps.y, gaps.z, null
    from gaps
    semi join dry_chambers on dry_chambers.input = gaps.input and dry_chambers.chamber = gaps.chamber
    where gaps.input = $input
),
cells as (
    select *, unnest(range(greatest(x, $first_x), least(x + length, $last_x + 1))) as cell
    from stretches
    where x <= $last_x and x + length > $first_x and y between $first_y and $last_y and z between $first_z and $last_z
)
select kind, cell as x, y, z
from cells
where bits is null or (bits >> (cell - x)::ubigint) & 1 = 1
