"""Other libraries' fitted estimators as plain arrays, with the arithmetic that predicts from them.

A saved model holds one of these records in place of each scikit-learn or LightGBM estimator that
pilah builds, so its answers do not depend on how a release of those libraries lays out its objects.
They cannot be fitted. `conversion.py` makes them.
"""
