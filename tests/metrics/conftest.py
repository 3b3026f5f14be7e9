def pytest_configure(config):
    config.addinivalue_line(
        "markers", "reference(*keys): the test holds these catalogue metrics against an independent source"
    )
