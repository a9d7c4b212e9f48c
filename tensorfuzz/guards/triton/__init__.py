"""Everything that is changed in Triton during a call, and put back after it."""
