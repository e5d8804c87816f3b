-- One row per cell of a board. Numbers are packed row by row, big-endian; in a deck, 0 is a free cell or a blank.
with stretches as (
    select layouts.input, layouts.rows, layouts.columns, false as in_deck,
        boards.first_board, boards.boards, boards.bytes_per_number, boards.numbers
    from layouts
    inner join boards on boards.input = layouts.input
    union all
    select layouts.input, layouts.rows, layouts.columns, true,
        deck.first_board, deck.boards, deck.bytes_per_number, deck.numbers
    from layouts
    cross join deck
),
places as (
    select *, "rows" * columns * bytes_per_number as size, unnest(range(first_board, first_board + boards)) as board
    from stretches
),
grids as (
    select input, board, "rows", columns, in_deck, bytes_per_number,
        numbers[(board - first_board) * size + 1 : (board - first_board + 1) * size] as numbers
    from places
),
spread as (
    select *, unnest(range("rows" * columns)) as cell from grids
),
decoded as (
    select *, numbers[cell * bytes_per_number + 1 : (cell + 1) * bytes_per_number]::bit::bigint as number
    from spread
)
select
    input,
    board,
    cell // columns + 1 as "row",
    cell % columns + 1 as col,
    nullif(number, if(in_deck, 0, -1)) as number
from decoded
