"""The classifiers that pilah implements itself, as scikit-learn estimators."""
