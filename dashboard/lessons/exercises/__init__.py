"""The practice that ends each lesson. Each function sets one exercise, and `metrics` gives its answers."""
