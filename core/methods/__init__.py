"""One folder a method; `table` lists them."""
