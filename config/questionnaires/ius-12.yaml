description: Intolerance of Uncertainty Scale, short form
source: Carleton et al. (2007). Copies that list the seven prospective items first do not fit this key.
rights: Ask the authors or the journal for the wording.
items: 12
values: [1, 2, 3, 4, 5]
subscales:
  prospective: [1, 2, 4, 5, 8, 9, 11]
  inhibitory: [3, 6, 7, 10, 12]
