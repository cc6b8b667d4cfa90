"""Prints the time of one grid search on a CSV table whose last column is the label."""

import json
import sys
import time
import warnings

import numpy as np
import sklearn
from peers import create_grid_search
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
table = np.loadtxt(sys.argv[1], delimiter=",")
with threadpool_limits(1):
    start = time.perf_counter()
    create_grid_search().fit(table[:, :-1], table[:, -1].astype(int))
print(json.dumps({"version": f"scikit-learn {sklearn.__version__}", "ms": 1000 * (time.perf_counter() - start)}))
