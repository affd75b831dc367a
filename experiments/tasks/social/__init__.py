"""Social evaluation learning (Button et al. 2015; Hopkins 2021)."""
