-- One row per board, prize and game, with the turn, number and score of its win, or nulls if it never wins.
with won as (
    select lines.input, lines.game, lines.prize, lines.board,
        list_sort(list(lines.turn), 'asc', 'nulls last')[prize_rules.need] as turn
    from lines
    inner join prize_rules on prize_rules.prize = lines.prize
    group by lines.input, lines.game, lines.prize, lines.board, prize_rules.need
),
unmarked as (
    select won.input, won.game, won.prize, won.board, won.turn,
        coalesce(sum(marks.number) filter (where marks.turn is null or marks.turn > won.turn), 0) as total
    from won
    inner join marks on marks.input = won.input and marks.game = won.game and marks.board = won.board
    group by won.input, won.game, won.prize, won.board, won.turn
)
select
    unmarked.input,
    unmarked.game,
    unmarked.prize,
    unmarked.board,
    unmarked.turn,
    draws.number,
    (unmarked.total * draws.number)::decimal(38, 0) as score
from unmarked
left join draws on draws.input = unmarked.input and draws.game = unmarked.game and draws.turn = unmarked.turn
