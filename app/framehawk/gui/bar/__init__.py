"""The bar under the picture."""
