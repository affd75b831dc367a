"""Learning models. Each module that sets `FAMILY` is a family, and needs neither CasADi nor numba to run."""
