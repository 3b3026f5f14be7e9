"""The Compare page, which tests whether one model is better than another."""
