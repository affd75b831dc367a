description: Beck Depression Inventory II
source: Beck, Steer and Brown (1996)
rights: The wording is sold under licence by Pearson.
items: 21
values: [0, 1, 2, 3]
answers_differ_by_item: true
# These two items have an answer for each direction of change.
item_values:
  16: [0, 1, 1, 2, 2, 3, 3]
  18: [0, 1, 1, 2, 2, 3, 3]
subscales:
  cognitive: [1, 2, 3, 5, 6, 7, 8, 9, 14]
  physical: [4, 10, 11, 12, 13, 15, 16, 17, 18, 19, 20, 21]
cut_off: 30
flags:
  9: {above: 0, meaning: The participant reports suicidal thoughts. Follow your risk procedure before they leave.}
