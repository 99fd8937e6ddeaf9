"""Tables: files to Arrow, and Arrow to a schema and integer codes."""
