"""The documents that the service takes and gives. The OpenAPI file is made from them."""
