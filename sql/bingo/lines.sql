-- One row per line of a board, with the turn that completes it, or null if it stays open.
select
    marks.input,
    marks.game,
    patterns.prize,
    marks.board,
    patterns.line,
    if(count(marks.turn) = count(*), max(marks.turn), null) as turn
from marks
inner join patterns on patterns.input = marks.input and patterns."row" = marks."row" and patterns.col = marks.col
group by marks.input, marks.game, patterns.prize, marks.board, patterns.line
