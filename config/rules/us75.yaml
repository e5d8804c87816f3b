# 75-ball bingo: five by five, with a free centre.
balls: 75
letters: BINGO
rows: 5
columns: [[1, 15], [16, 30], [31, 45], [46, 60], [61, 75]]
free: [[3, 3]]
prizes:
  line: {patterns: [rows, columns, diagonals]}
