description: Perceived Stress Scale, 10 items
source: Cohen et al. (1983)
rights: The wording needs the rights holder's permission.
items: 10
values: [0, 1, 2, 3, 4]
reversed: [4, 5, 7, 8]
