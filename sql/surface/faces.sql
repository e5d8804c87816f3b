-- One row per distinct face, at its lowest corner. It occurs once if it is exposed, and twice if it is shared.
with sides (axis, x, y, z) as (
    values ('x', 0, 0, 0), ('x', 1, 0, 0), ('y', 0, 0, 0), ('y', 0, 1, 0), ('z', 0, 0, 0), ('z', 0, 0, 1)
),
counted as (
    select
        voxels.input,
        voxels.x + sides.x as x,
        voxels.y + sides.y as y,
        voxels.z + sides.z as z,
        sides.axis,
        count(*) as occurrences
    from voxels
    cross join sides
    group by all
)
select
    input,
    x,
    y,
    z,
    axis,
    occurrences,
    case axis
        when 'x' then [[x, y, z], [x, y, z + 1], [x, y + 1, z], [x, y + 1, z + 1]]
        when 'y' then [[x, y, z], [x, y, z + 1], [x + 1, y, z], [x + 1, y, z + 1]]
        else [[x, y, z], [x, y + 1, z], [x + 1, y, z], [x + 1, y + 1, z]]
    end as corners
from counted
