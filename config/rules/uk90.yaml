# 90-ball bingo: three rows of nine cells, of which five hold a number.
balls: 90
rows: 3
columns: [[1, 9], [10, 19], [20, 29], [30, 39], [40, 49], [50, 59], [60, 69], [70, 79], [80, 90]]
numbers_per_row: 5
prizes:
  line: {patterns: [rows]}
  two_lines: {patterns: [rows], need: 2}
  house: {patterns: [rows], need: 3}
