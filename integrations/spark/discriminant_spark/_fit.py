import contextlib
import json
import logging
from typing import Any

from pyspark.sql import DataFrame

from . import _columns as columns
from ._errors import create_invalid_value_error, format_names
from ._node import get_build_id, start_node
from ._passes import PassRunner

LOGGER = logging.getLogger("discriminant_spark")
PASS_LOG_FORMAT = (
    "%(pass_type)s pass: %(row_count)d rows in %(partition_count)d partitions, %(arrow_bytes)d bytes piped to Node, "
    "%(task_bytes)d bytes sent to each task, %(result_bytes)d bytes collected"
)


def convert_option(name: str, value: Any) -> Any:
    """Returns an option as JSON data. NumPy values become lists and numbers, and keys are spelled as in JavaScript."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple)):
        return [convert_option(name, item) for item in value]
    if isinstance(value, dict):
        entries = [convert_option(name, entry) for entry in value.items()]
        return {int(key) if isinstance(key, float) and key.is_integer() else key: item for key, item in entries}
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        expected = "a finite number, a string, a boolean, a list or a dict"
        raise create_invalid_value_error(name, expected, "a function" if callable(value) else repr(value)) from None
    return value


def expand_features(names: list[str], list_lengths: dict[str, int]) -> list[str]:
    """Returns the names with each list column replaced by its elements."""
    features = []
    for name in names:
        features += [f"{name}[{index}]" for index in range(list_lengths[name])] if name in list_lengths else [name]
    return features


def fit(dataframe: DataFrame, label: str, model: str = "lda", **options: Any) -> str:
    """Fits `model` ("lda", "qda" or "fisher") on the rows of `dataframe`, and returns its JSON text.

    `options` are those of the JavaScript `fit`. `weights` and `groups` name a column. `features` defaults to all other
    columns. Raises DiscriminantError for an invalid option or row, and if a host cannot run Node.
    """
    columns.check_dataframe(dataframe)
    if dataframe.isStreaming or not hasattr(dataframe, "_jdf"):
        received = "a streaming DataFrame" if dataframe.isStreaming else "a Spark Connect DataFrame"
        raise create_invalid_value_error("dataframe", "a batch DataFrame of a classic session", received)
    options = {name: value for name, value in options.items() if value is not None}
    # The label is last, so that its conversion applies if it is also the group.
    row_columns = {name: options.pop(name) for name in ("groups", "weights") if name in options} | {"label": label}
    conversions = [columns.select_row_values(dataframe, name, parameter) for parameter, name in row_columns.items()]
    selected_columns = dict(zip(row_columns.values(), conversions))

    has_inferred_features = "features" not in options
    other_names = [name for name in dataframe.columns if name not in selected_columns]
    if not other_names:
        expected = "a column other than the label, weights and groups"
        raise create_invalid_value_error("dataframe", expected, format_names(*dataframe.columns))
    names = columns.read_feature_names(options.pop("features", other_names))
    options = {name: convert_option(name, value) for name, value in options.items()}
    for name in names:
        if name in selected_columns:
            expected = "distinct columns other than the label, weights and groups"
            raise create_invalid_value_error("features", expected, format_names(name))
        selected_columns[name] = columns.select_feature(dataframe, name)
    rows = dataframe.select(*selected_columns.values())

    with start_node("fit", get_build_id()) as node:
        node.write_json(
            {
                "model": convert_option("model", model),
                "options": options,
                "columns": row_columns,
                "hasInferredFeatures": has_inferred_features,
            }
        )
        # Node requests the features once it has validated the options, so an invalid option starts no job.
        node.read_json()
        list_lengths = columns.find_list_lengths(dataframe, names)
        node.write_json(expand_features(names, list_lengths))
        with contextlib.closing(PassRunner(rows, list_lengths)) as runner:
            while True:
                match node.read_json():
                    case {"type": "count", "limit": limit}:
                        weights = row_columns.get("weights")
                        weighted_rows = rows if weights is None else rows.where(columns.get_column(weights) != 0)
                        node.write_json(weighted_rows.limit(limit).count())
                    case {"type": "pass", "usesCache": uses_cache}:
                        node.write_list(runner.run_pass(node.read(), uses_cache))
                    case {"type": "log", "statistics": statistics}:
                        LOGGER.info(PASS_LOG_FORMAT, statistics)
                    case {"type": "model"}:
                        return node.read().decode()
