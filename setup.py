"""List the packages for setuptools. The repository's root is itself the package `chairside`."""

from setuptools import find_packages, setup

folders = find_packages(exclude=["benchmarks*", "tests*"])
setup(packages=["chairside", *(f"chairside.{folder}" for folder in folders)])
