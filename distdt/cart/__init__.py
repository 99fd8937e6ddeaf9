"""Classification trees. `grow` steers, `rows` holds the data, and `split` searches a node."""
