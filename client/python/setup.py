"""Generated messages need a protobuf as new as their generator, so the requirement is computed."""

import runpy

from setuptools import setup

oldest_protobuf = runpy.run_path("generate.py")["generate"]()
setup(install_requires=["grpcio>=1.49", "numpy>=1.23", f"protobuf>={oldest_protobuf}"])
