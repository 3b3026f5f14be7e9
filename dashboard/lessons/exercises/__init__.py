"""The practice that ends each lesson. A generator makes one exercise from random numbers."""
