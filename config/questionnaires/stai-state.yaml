description: State-Trait Anxiety Inventory, form Y, state scale
source: Spielberger et al. (1983)
rights: The wording is sold under licence by Mind Garden.
items: 20
values: [1, 2, 3, 4]
reversed: [1, 2, 5, 8, 10, 11, 15, 16, 19, 20]
cut_off: 38
