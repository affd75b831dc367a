description: Anxiety Sensitivity Index 3
source: Taylor et al. (2007)
rights: The wording needs the authors' permission.
items: 18
values: [0, 1, 2, 3, 4]
subscales:
  physical: [3, 4, 7, 8, 12, 15]
  cognitive: [2, 5, 10, 14, 16, 18]
  social: [1, 6, 9, 11, 13, 17]
cut_off: 36
