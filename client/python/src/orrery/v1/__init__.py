"""The messages of the API, generated from proto/orrery/v1 when the package is built."""
