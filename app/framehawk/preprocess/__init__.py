"""Grey, normalize, rotate, resize and blur, with identical pixels on `cpu` and `gpu`."""
