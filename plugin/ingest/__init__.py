"""Takes a chair's files in: hands each to its reader, and inspects or stores the result."""
