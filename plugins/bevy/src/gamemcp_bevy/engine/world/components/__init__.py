"""One module per family of components. Defining a class with a `key` registers it."""
