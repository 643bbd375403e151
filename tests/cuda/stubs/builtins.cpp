// The stub of NVRTC only needs this library to load.
