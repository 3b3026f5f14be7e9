"""Evaluation metrics under scikit-learn's names, on numpy alone."""
