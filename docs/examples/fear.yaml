description: Differential fear conditioning, then extinction.
steps:
  titration: {task: titration}
  welcome:
    task: instructions
    pages: You will see coloured squares, and some will be followed by a shock. Rate how likely that is.
  acquisition: {task: fear.py, label: acquisition, shocks: true}
  extinction: {task: fear.py, label: extinction, shocks: true, reinforced: 0}
