"""The caller's arrays, the fit and its results share no mutable memory."""

import contextlib
import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numba.core import event
from scipy import sparse

from pyrstats import sample
from pyrstats.results import Serializable
from tests.support.models import assert_same, for_each_model, make_predictors

NEW_DATA = make_predictors(6, seed=9)


def make_read_only(values, order="C"):
    values = np.array(values, order=order)
    values.flags.writeable = False
    return values


def make_unaligned(values):
    return np.frombuffer(b"." + values.tobytes(), offset=1).reshape(values.shape)


LAYOUTS = {
    "Fortran": np.asfortranarray,
    "read-only": make_read_only,
    "read-only Fortran": lambda v: make_read_only(v, "F"),
    "strided": lambda v: np.repeat(v, 2, axis=-1)[..., ::2],
    "backwards": lambda v: v[::-1].copy()[::-1],
    "unaligned": make_unaligned,
    "big-endian": lambda v: v.astype(">f8"),
    "float32": lambda v: v.astype(np.float32),
    "float16": lambda v: v.astype(np.float16),
    "long double": lambda v: v.astype(np.longdouble),
    "int16": lambda v: v.astype(np.int16),
    "object": lambda v: v.astype(object),
    "masked": np.ma.masked_invalid,
    "list": lambda v: v.tolist(),
}


@pytest.fixture(scope="module", autouse=True)
def compiled_sampler():
    """Compile the sampler in advance; its compilation depends on the draw count, not the layout."""
    sample(range(10**6))


def make_integer_data(model, row_count=48):
    x, y = model.make_data(row_count)
    return np.round(8 * x.to_numpy()), np.round(y)


@for_each_model()
def test_any_layout_gives_the_same_result_without_compiling(model):
    # Larger problems use other algorithms. For speed, resampling models use only 48 rows.
    row_count = 48 if model.has_trait("folds") or model.name == "plsr-loo" else 2600
    x, y = make_integer_data(model, row_count)
    row_arguments = (
        {"weights": 1.0 + np.arange(row_count) % 3} if model.has_trait("weights") else {}
    )

    def compute_outputs(convert):
        arguments = {name: convert(values) for name, values in row_arguments.items()}
        return model.compute_outputs(
            model.fit("matrix", convert(x), convert(y), **arguments), convert(x[:5])
        )

    expected = compute_outputs(np.ascontiguousarray)
    with event.install_recorder("numba:compiler_lock") as recorder:
        for name, convert in LAYOUTS.items():
            assert_same(compute_outputs(convert), expected, 1e-9)
            assert not recorder.buffer, name


@for_each_model("sparse")
def test_any_sparse_layout_gives_the_same_result_without_compiling(model):
    x, y = make_integer_data(model)
    canonical = sparse.csc_matrix(np.maximum(x, 0))
    expected = model.compute_outputs(model.fit("matrix", canonical, y), canonical)
    int64_indexed, read_only = sparse.csc_array(canonical, copy=True), canonical.copy()
    int64_indexed.indices, int64_indexed.indptr = (
        int64_indexed.indices.astype(np.int64),
        int64_indexed.indptr.astype(np.int64),
    )
    for array in (read_only.data, read_only.indices, read_only.indptr):
        array.flags.writeable = False
    halves = (
        np.repeat(canonical.data / 2, 2),
        np.repeat(canonical.indices, 2),
        2 * canonical.indptr,
    )
    repeated = sparse.csc_matrix(halves, shape=canonical.shape)
    with event.install_recorder("numba:compiler_lock") as recorder:
        for other in (
            int64_indexed,
            read_only,
            repeated,
            canonical.astype(np.int8),
            canonical.tolil(),
            canonical.tocsr(),
        ):
            assert_same(
                model.compute_outputs(model.fit("matrix", other, y), other), expected, 1e-12
            )
    assert not recorder.buffer
    assert repeated.nnz == 2 * canonical.nnz


def mutate_in_place(value):
    """Permute every writable array and table in `value`."""
    if isinstance(value, pd.DataFrame | pd.Series):
        with contextlib.suppress(ValueError, TypeError):
            value.iloc[:] = value.iloc[::-1].to_numpy()
    elif isinstance(value, np.ndarray) and value.ndim and value.flags.writeable:
        value[...] = np.roll(value, 1)
    elif sparse.issparse(value):
        mutate_in_place(value.data)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            mutate_in_place(item)


def capture_state(model, fit, new_data=NEW_DATA):
    return (
        str(fit),
        [array.tolist() for array in model.compute_outputs(fit, new_data)],
        pickle.dumps(fit),
    )


@pytest.mark.parametrize("form", ["arrays", "frame", "formula", "mapping"])
@for_each_model()
def test_the_caller_and_the_fit_share_no_mutable_data(model, form):
    x, y = model.make_data()
    values = np.array(x, order="F")
    frame = pd.DataFrame(values, columns=x.columns, copy=False)
    row_arguments = {"weights": 1.0 + np.arange(len(x)) % 3} if model.has_trait("weights") else {}
    arrays = [values, y, *row_arguments.values()]
    before = copy.deepcopy(arrays)

    def fit_model():
        if form == "mapping":
            responses = dict(zip(["y", "y2"], np.atleast_2d(y.T), strict=False))
            data = dict(zip(x.columns, values.T, strict=True)) | (
                {} if model.kind == "none" else responses
            )
            return model.fit_frame(data, **row_arguments)
        interface = "formula" if form == "formula" else "matrix"
        return model.fit(interface, values if form == "arrays" else frame, y, **row_arguments)

    new_data = NEW_DATA.to_numpy() if form == "arrays" else NEW_DATA
    expected, fit = capture_state(model, fit_model(), new_data), fit_model()
    for array, original in zip(arrays, before, strict=True):
        np.testing.assert_array_equal(array, original)
    mutate_in_place(arrays)
    assert capture_state(model, fit, new_data) == expected


def iterate_public_values(result, depth=2):
    """Yield every public attribute, and the result of every method without required arguments."""
    for name in dir(result):
        if name.startswith("_") or "plot" in name:
            continue
        try:
            value = getattr(result, name)
            value = value() if callable(value) else value
        except TypeError, ValueError, AttributeError:
            continue
        if not isinstance(value, Serializable):
            yield name, value
        elif depth and name in ("summary", "glmnet_fit", "finalModel", "BestModel", "validation"):
            yield from ((f"{name}.{k}", v) for k, v in iterate_public_values(value, depth - 1))


@for_each_model()
def test_editing_a_result_does_not_change_the_fit(model):
    fit = model.fit("formula", *model.make_data())
    expected, results = capture_state(model, fit), dict(iterate_public_values(fit))
    saved = {name: value.copy() for name, value in results.items() if hasattr(value, "shape")}
    mutate_in_place(results)
    reread = dict(iterate_public_values(fit))
    assert [name for name in saved if not is_equal(reread[name], saved[name])] == []
    assert capture_state(model, fit) == expected


def is_equal(first, other):
    first, other = (v.toarray() if sparse.issparse(v) else np.asarray(v) for v in (first, other))
    return pd.Series(first.ravel()).equals(pd.Series(other.ravel()))
