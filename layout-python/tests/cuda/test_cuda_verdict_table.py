"""The table of cases, by each way in that CUDA has."""

import cupy
import numpy as np
import pytest
import verdict_table as table
from cl_layout import cuda

pytestmark = pytest.mark.filterwarnings("error")

ROWS = table.rows("cuda")


@pytest.fixture(scope="module")
def launch():
    program = cuda.Program(table.source_of(ROWS)).build()
    out = cuda.to_device(np.zeros(1, "f4"))
    return lambda name, argument: program.kernel(name)(1, 1, argument, out)


def test_a_check():
    assert table.check_all(ROWS, cuda.check) == len(ROWS) >= 80


def test_a_launch_with_an_array(launch):
    def with_array(row):
        launch(f"buffer_{row.name}", cupy.empty(1, row.dtype))

    assert table.launch_all(ROWS, with_array) == len(ROWS) >= 80


def test_a_launch_with_a_record(launch):
    def with_record(row):
        launch(f"value_{row.name}", np.zeros((), row.dtype))

    assert table.launch_all(table.rows_by_value(ROWS), with_record) >= 30
