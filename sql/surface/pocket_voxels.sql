-- One row per sealed cell of air.
select gaps.input, sealed.pocket, unnest(range(gaps.x, gaps.x + gaps.length)) as x, gaps.y, gaps.z
from gaps
inner join sealed on sealed.input = gaps.input and sealed.chamber = gaps.chamber
