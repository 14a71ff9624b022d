"""Users' words, names and tables, and the words that are refused."""
