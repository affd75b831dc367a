description: State-Trait Anxiety Inventory, form Y, trait scale
source: Spielberger et al. (1983)
rights: The wording is sold under licence by Mind Garden.
items: 20
first_item: 21
values: [1, 2, 3, 4]
reversed: [21, 23, 26, 27, 30, 33, 34, 36, 39]
cut_off: 38
