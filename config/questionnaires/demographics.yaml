description: Age, gender, ethnicity, education, income and employment
source: Written for Trialrig. Adapt the answers to your country.
items: 6
facts: {1: age, 2: gender, 3: ethnicity, 4: education, 5: income, 6: employment}
wording:
  instructions: A few questions about you.
  items:
    1: How old are you?
    2: What is your gender?
    3: Which best describes your ethnic background?
    4: What is the highest level of education that you have completed?
    5: How does your household's income compare with others in your country?
    6: What is your main occupation at present?
  item_answers:
    1: [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35,
        36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55,
        56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75,
        76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89]
    2: [Woman, Man, Non-binary, Another gender]
    3: [Asian, Black, Latin American, Middle Eastern or North African, White, Mixed, Another background]
    4: [Primary school or none, Secondary school, Vocational training, Bachelor's degree, Master's degree, Doctorate]
    5: [Far below average, Below average, About average, Above average, Far above average]
    6: [Working full time, Working part time, Studying, Looking for work, Caring for others, Unable to work, Retired]
