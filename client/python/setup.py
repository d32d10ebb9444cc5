"""Generates the package's messages before it is built."""

import runpy

from setuptools import setup

runpy.run_path("generate.py")["generate"]()
setup()
