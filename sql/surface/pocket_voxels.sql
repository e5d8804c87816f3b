-- One row per sealed cell of air.
select gaps.input, dry_chambers.pocket, unnest(range(gaps.x, gaps.x + gaps.length)) as x, gaps.y, gaps.z
from gaps
inner join dry_chambers on dry_chambers.input = gaps.input and dry_chambers.chamber = gaps.chamber
