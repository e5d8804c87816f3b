-- One row per cell and game, with the turn on which its number is first drawn: 0 if it is free, null if never.
with first_calls as (
    select input, game, number, min(turn) as turn
    from draws
    group by input, game, number
)
select
    games.input,
    games.game,
    cells.board,
    cells."row",
    cells.col,
    cells.number,
    if(cells.number is null, 0, first_calls.turn) as turn
from games
inner join cells on cells.input = games.input
left join first_calls
    on first_calls.input = games.input and first_calls.game = games.game and first_calls.number = cells.number
