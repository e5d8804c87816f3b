# What `make run` runs. Paths are relative to this file.
pipelines:
  droplets:
    extends: surface
    inputs: [../data/droplets]
  scans:
    extends: surface
    inputs: [../data/scans]
    params: {threshold: 100}
    show:
      results: [input, pockets, pocket_volume, unit, porosity, closed_porosity]
  puzzles:
    extends: bingo
    inputs: [../data/puzzles]
    show:
      results: [input, boards, first_board, first_score, last_board, last_score]
  hall:
    extends: bingo
    inputs: [../data/hall/games]
    params: {cards: ../data/hall/deck.csv, rules: us75}
    show:
      results: [first_turn, first_winners, last_turn]
