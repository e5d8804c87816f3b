# The bingo pipeline. A job takes it with `extends: bingo`; docs/bingo.md explains each table.
pipelines:
  bingo:
    stages:
      hall:
        python: gridtally.bingo.rules:hall
        params: {cards: null, rules: null, prizes: null}
        files: [cards, rules]
        digest: false
        tables:
          rules: the rules of the run
          prize_rules: a prize, as it was given
          cards: a card of the deck, with its serial
          deck: a stretch of the deck's cards, packed; `cells` shows their numbers
      load:
        load: gridtally.bingo.loading:load
        needs: [rules, prize_rules, deck]
        packed: true
        digest: false
        tables:
          layouts: an input, with the shape of its boards and the lines of its prizes as JSON
          boards: a stretch of a puzzle's boards, packed; `cells` shows their numbers
          games: a game, with its number of calls
          draws: a call
      play:
        python: gridtally.bingo.playing:play
        needs: [deck, cards, layouts, boards, games, draws]
        scope: input
        packed: true
        tables:
          results: a prize in a game, with its first and last winner
          winners: a board that shares the first win of a prize in a game
      patterns:
        sql: ../sql/bingo/patterns.sql
        about: a cell of a line that counts towards a prize
        needs: [layouts]
        scope: input
        view: true
      cells:
        sql: ../sql/bingo/cells.sql
        about: a cell of a board; a free or blank one has no number
        needs: [layouts, boards, deck]
        scope: input
        view: true
      marks:
        sql: ../sql/bingo/marks.sql
        about: a cell in a game, with the turn on which its number is first drawn
        needs: [cells, games, draws]
        scope: input
        view: true
      lines:
        sql: ../sql/bingo/lines.sql
        about: a line of a board, with the turn that completes it
        needs: [marks, patterns]
        scope: input
        view: true
      wins:
        sql: ../sql/bingo/wins.sql
        about: a board, per prize and game, with its win if it has one
        needs: [lines, marks, prize_rules, draws]
        scope: input
        view: true
    show:
      results: [input, game, prize, first_board, first_turn, first_score, first_winners, last_board, last_score]
