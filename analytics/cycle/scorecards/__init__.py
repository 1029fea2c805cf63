"""How each reviewer has done across their submissions. What they thought of them never counts."""
