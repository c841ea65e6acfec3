"""One module for each job. The endpoints and commands only translate."""
