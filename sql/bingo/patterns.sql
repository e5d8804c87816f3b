-- One row per cell of a line that counts towards a prize. The play stage reads the same JSON.
with lines as (
    select
        input,
        columns,
        unnest(from_json(lines, '[{"prize": "varchar", "line": "varchar", "cells": "bigint[]"}]')) as described
    from layouts
),
cells as (
    select input, columns, described.prize, described.line, unnest(described.cells) as cell from lines
)
select input, prize, line, cell // columns + 1 as "row", cell % columns + 1 as col
from cells
