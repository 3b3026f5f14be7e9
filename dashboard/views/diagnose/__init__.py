"""The Diagnose page: where does it fail, and can its probabilities be trusted?"""
