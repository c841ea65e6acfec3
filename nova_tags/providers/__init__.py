"""How each type of resource is found in its own service. One module for each."""
