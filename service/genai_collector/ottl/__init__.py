"""The OpenTelemetry Transformation Language: parsed by `grammar`, and turned into callables by `compiler`.

`paths` says what a statement can read and write, `editors` and `converters` what it can call, and `program` runs a
list of statements or conditions over a batch.
"""
