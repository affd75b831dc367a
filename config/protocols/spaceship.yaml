description: The spaceship game of aversive learning (Wise & Dolan 2020), 240 asteroid belts in 24 minutes.
steps:
  spaceship_intro:
    task: instructions
    pages:
      - |-
        In this game you fly a spaceship.

        Up, or the left button, makes it climb.
        Down, or the right button, makes it dive.

        It glides on for a while after you let go.
      - |-
        Asteroid belts will come towards you.
        Each has a gap near the top, near the bottom, or in both places.

        They are too fast to dodge once you see them,
        so fly to where you expect the next gap.

        One place may be safe for a while, but that will change.
      - |-
        Your score rises for as long as you keep flying.

        Every rock that hits you damages the ship, which mends only slowly.
        If its health runs out, your score starts again from zero.

        Score as much as you can. The game starts next.
  spaceship:
    task: spaceship
analysis:
  models: spaceship
