"""Runs the test suite of `toSQL` on the cluster. Vitest sends each table and query over a Unix socket."""

import json
import os
import socketserver
import subprocess
import tempfile
import threading
import unittest

import pyarrow as pa
from pyspark.errors import PySparkException
from spark_session import PROJECT_DIRECTORY, get_session

ARROW_TYPES = {"double": pa.float64(), "integer": pa.int32(), "text": pa.string(), "boolean": pa.bool_()}


def create_array(values: list, column_type: str) -> pa.Array:
    if column_type == "double":
        # JSON has no NaN or infinity, so those arrive as text.
        values = [None if value is None else float(value) for value in values]
    return pa.array(values, ARROW_TYPES[column_type])


def run_query(table: dict, sql: str) -> dict:
    session = get_session()
    arrays = {
        column["name"]: create_array([row[j] for row in table["rows"]], column["type"])
        for j, column in enumerate(table["columns"])
    }
    # Without the hint, the driver would evaluate the query itself, with no generated code.
    dataframe = session.createDataFrame(pa.table(arrays)).hint("coalesce", 1)
    dataframe.createOrReplaceTempView(f"`{table['name']}`")
    result = session.sql(sql)
    return {"names": result.columns, "rows": result.collect()}


class QueryHandler(socketserver.StreamRequestHandler):
    def handle(self):
        try:
            response = run_query(**json.loads(self.rfile.readline()))
        except PySparkException as error:
            response = {"error": str(error)}
        self.wfile.write(json.dumps(response).encode())


class ExportedSqlTest(unittest.TestCase):
    def test_exported_sql_equals_the_library(self):
        get_session()
        socket_path = os.path.join(self.enterContext(tempfile.TemporaryDirectory()), "queries")
        server = self.enterContext(socketserver.UnixStreamServer(socket_path, QueryHandler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        process = subprocess.run(
            ["npx", "vitest", "run", "--project", "spark-sql"],
            cwd=PROJECT_DIRECTORY,
            env={**os.environ, "SPARK_SQL_SOCKET": socket_path},
            capture_output=True,
            text=True,
        )
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
