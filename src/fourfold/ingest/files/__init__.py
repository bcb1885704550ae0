"""Files as people save them, turned into a DuckDB query."""

from fourfold.ingest.files.joining import join
from fourfold.ingest.files.opening import open_files
from fourfold.ingest.files.options import ReadOptions
from fourfold.ingest.files.table import FileTable

__all__ = ["FileTable", "ReadOptions", "join", "open_files"]
