"""The four wire formats, to and from one neutral form. Nothing here does any I/O."""
