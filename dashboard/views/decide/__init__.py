"""The Decide page, which helps the user to choose a threshold."""
