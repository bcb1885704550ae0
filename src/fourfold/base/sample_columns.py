"""The columns that `sample` adds to its rows."""

ROW_INDEX, SAMPLE_STRATUM, SAMPLE_WEIGHT = "row_index", "sample_stratum", "sample_weight"
