"""Reading and writing models and LIBSVM's data files."""
