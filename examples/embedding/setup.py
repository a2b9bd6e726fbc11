from Cython.Build import cythonize
from setuptools import Extension, setup

import polysep

include = [polysep.get_include()]
modules = [
    Extension("from_cython", ["from_cython.pyx"], include_dirs=include),
    Extension("from_c", ["from_c.c"], include_dirs=include),
]
setup(ext_modules=cythonize(modules, include_path=include))
