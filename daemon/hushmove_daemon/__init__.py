"""What the server and the dealer both need."""

# The arithmetic is on integers and never calls BLAS, whose idle threads would only spin.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
