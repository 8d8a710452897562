"""What each feature contributes to a margin: SHAP values and partial dependence."""
