"""Pairs of a positive and a negative trait. They are model-labelled: no one has rated or normed them."""

_PAIRS = """
kind unkind, witty dull, warm cold, generous stingy, polite rude, honest deceitful, brave cowardly,
cheerful gloomy, clever foolish, friendly hostile, patient impatient, modest boastful, loyal disloyal,
gentle harsh, lively lifeless, interesting boring, reliable flaky, thoughtful careless, sincere fake,
tactful tactless, capable useless, graceful clumsy, tidy messy, diligent lazy, fair biased, calm irritable,
confident timid, mature childish, sensible reckless, helpful obstructive, caring callous, charming annoying,
creative uninspired, flexible stubborn, forgiving spiteful, grateful ungrateful, humble arrogant,
selfless selfish, sociable aloof, tolerant judgemental, trusting suspicious, wise naive, attentive distant,
decisive dithering, easygoing uptight, eloquent rambling, energetic sluggish, hopeful cynical,
likeable unpleasant, organised chaotic, perceptive oblivious, playful humourless, respectful insulting,
resilient fragile, stylish scruffy, supportive belittling, talented mediocre, welcoming standoffish,
attractive plain, discreet nosy, steady moody, profound shallow, cooperative bossy, inspiring tiresome
"""

WORD_PAIRS = [(positive, negative) for positive, negative in map(str.split, _PAIRS.split(","))]
