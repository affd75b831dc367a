description: The rat schedule of Luo et al. (2023) on a screen, reversing after 8 correct in a row.
steps:
  welcome:
    task: instructions
    pages:
      - |-
        On each turn, pick the left or the right window.

        One side pays more often than the other,
        and the better side will change from time to time.
  learning:
    task: reversal
    options: locations
    trials: 200
    max_duration_s: 2400
    reverse_after_trials: []
    reverse_after_streak: 8
    misleading: drawn
    feedback: reward_only
    response_window_s: 30
    non_reward_s: 2.5
    omission_s: 5
analysis:
  models: reversal
