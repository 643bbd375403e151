"""Times Trine beside the libraries that are installed, and checks every result."""
