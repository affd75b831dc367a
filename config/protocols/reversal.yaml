description: Probabilistic reversal learning for people (Luo et al. 2023), 80 self-paced trials.
steps:
  welcome:
    task: instructions
    pages:
      - |-
        On each turn you will see two patterns.
        Pick one with the left or the right button.
      - |-
        One pattern is usually correct and the other is usually wrong,
        but now and then the feedback will mislead you.

        The side that a pattern is on does not matter.
      - |-
        At some point the other pattern may become the better one.
        Try to be correct as often as you can.

        First comes a short practice.
  practice:
    task: reversal
    practice: true
    trials: 5
    reverse_after_trials: []
  ready:
    task: instructions
    pages:
      - |-
        That was the practice.

        The real task has two new patterns, and starts next.
  learning:
    task: reversal
analysis:
  models: reversal
