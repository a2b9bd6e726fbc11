"""The support vector machines: parameters in, a fitted model out."""
