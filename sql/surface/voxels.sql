-- One row per solid voxel.
with cells as (
    select input, x, y, z, bits, unnest(range(64)) as bit from rods
)
select input, x + bit as x, y, z
from cells
where (bits >> bit::ubigint) & 1 = 1
