"""The Decide page: which threshold should we use?"""
