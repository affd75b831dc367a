description: Brief Fear of Negative Evaluation scale
source: Leary (1983)
rights: Ask the author or the journal for the wording.
items: 12
values: [1, 2, 3, 4, 5]
reversed: [2, 4, 7, 10]
cut_off: 25
