"""Parquet and Feather files, and folders of Parquet parts, through pyarrow."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import FitbenchError
from ...jobs import checkpoint
from ..bytes.store import Spool, Store
from ..raw import RawTable
from .frames import piece_rows, table_of_parts
from .libraries import failing_clearly


def open_arrow(source: Store | Path, kind: str, most_rows: int | None) -> RawTable:
    if find_spec("pyarrow") is None:
        hint = "Install fitbench with its parquet extra."
        raise FitbenchError(f"Reading {source.name} needs pyarrow.", hint)
    with failing_clearly(source.name, kind):
        batches = islice(_batches(source, kind, most_rows), 1 if most_rows else None)
        parts = (x.to_pandas(ignore_metadata=True, integer_object_nulls=True) for x in batches)
        return table_of_parts(parts, source.name, spool=Spool(source.name))


def _batches(source: Store | Path, kind: str, most_rows: int | None) -> Iterator[Any]:
    from pyarrow import dataset, ipc, parquet

    if isinstance(source, Path):
        folder = dataset.dataset(source, format="parquet", partitioning="hive")
        rows = most_rows or piece_rows(len(folder.schema))
        batches = folder.to_batches(batch_size=rows, use_threads=False, batch_readahead=0)
    elif kind == "Parquet":
        file = parquet.ParquetFile(source.stream(), buffer_size=1 << 16, pre_buffer=False)
        rows = most_rows or piece_rows(len(file.schema_arrow))
        batches = file.iter_batches(rows, use_threads=False)
    else:
        file = ipc.open_file(source.stream())
        rows = most_rows or piece_rows(len(file.schema))
        batches = map(file.get_batch, range(file.num_record_batches))
    for batch in batches:
        checkpoint(f"Opening {source.name}")
        yield from (batch.slice(start, rows) for start in range(0, len(batch), rows))
