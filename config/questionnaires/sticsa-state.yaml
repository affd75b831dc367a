description: State-Trait Inventory for Cognitive and Somatic Anxiety, state scale
source: Grös et al. (2007)
rights: Ask the authors for the wording.
items: 21
values: [1, 2, 3, 4]
subscales:
  cognitive: [3, 4, 5, 9, 10, 11, 13, 16, 17, 19]
  somatic: [1, 2, 6, 7, 8, 12, 14, 15, 18, 20, 21]
cut_off: 43
