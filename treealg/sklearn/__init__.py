"""treealg's learners as scikit-learn estimators."""

from treealg.runtime.extras import require_extra

require_extra("sklearn", "sklearn")

from treealg.sklearn.estimators import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor"]
