-- The cell nearest to ($x, $y, $z) in a pocket of an input or, if $pocket is null, along one of its rods.
with stretches as (
    select gaps.x, gaps.length, gaps.y, gaps.z
    from gaps
    inner join dry_chambers on dry_chambers.input = gaps.input and dry_chambers.chamber = gaps.chamber
    where gaps.input = $input and dry_chambers.pocket = $pocket
    union all
    select x, 64, y, z from rods where input = $input and $pocket is null
),
cells as (
    select least(greatest($x, x), x + length - 1) as x, y, z from stretches
)
select x, y, z
from cells
order by (x - $x) ** 2 + (y - $y) ** 2 + (z - $z) ** 2, z, y, x
limit 1
