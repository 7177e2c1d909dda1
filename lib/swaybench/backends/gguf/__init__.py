"""Local models, through llama.cpp."""

import os

# By default a waiting thread spins 300,000 times, and on a busy machine so uses up the turn that its work
# needs. OpenMP reads this once, as llama.cpp is loaded.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
