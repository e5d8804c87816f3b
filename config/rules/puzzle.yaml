# Advent of Code 2021 day 4: boards of any rectangle, any numbers, and repeats allowed.
prizes:
  line: {patterns: [rows, columns]}
