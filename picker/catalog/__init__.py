"""Which models can run, and by which route: pure functions over tables of data."""
