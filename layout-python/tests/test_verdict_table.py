"""The table of cases, by each way in that OpenCL has."""

import functools

import cl_layout
import numpy as np
import pyopencl.array as cla
import pytest
import verdict_table as table

pytestmark = pytest.mark.filterwarnings("error")

ROWS = table.rows("opencl")


@pytest.fixture(scope="module")
def launch(queue):
    """An empty grid has all checks and sets the arguments, but spares the driver a compilation."""
    program = cl_layout.Program(queue.context, table.source_of(ROWS)).build()

    def launch(name, argument):
        getattr(program, name)(queue, (0,), None, argument, None, allow_empty_ndrange=True)

    return launch


def test_a_check(queue):
    assert (
        table.check_all(ROWS, functools.partial(cl_layout.check, device=queue)) == len(ROWS) >= 80
    )


def test_a_launch_with_an_array(queue, launch):
    def with_array(row):
        launch(f"buffer_{row.name}", cla.empty(queue, 1, row.dtype))

    assert table.launch_all(ROWS, with_array) == len(ROWS) >= 80


def test_a_launch_with_a_record(launch):
    def with_record(row):
        launch(f"value_{row.name}", np.zeros((), row.dtype))

    assert table.launch_all(table.rows_by_value(ROWS), with_record) >= 30
