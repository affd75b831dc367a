description: State form of two HADS anxiety items, with two control items
source: Hein (2021), after Zigmond and Snaith (1983). Items 1 and 2 are on anxiety, 3 and 4 are the controls.
rights: The HADS wording is sold under licence.
items: 4
values: [1, 2, 3]
total: false
score: mean
baseline_occasions: 2
subscales:
  anxiety: [1, 2]
  control: [3, 4]
