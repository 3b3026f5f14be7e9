"""The exercises at the end of each lesson. Each generator draws one exercise with random numbers.

A generator's name is part of its random seed, so renaming one changes the worksheets that a seed produces.
"""
