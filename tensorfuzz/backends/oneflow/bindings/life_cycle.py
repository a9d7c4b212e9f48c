from tensorfuzz.backends.stateful_bindings import life_cycle

BINDINGS = {"life_cycle": life_cycle()}
