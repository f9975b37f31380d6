"""The program inside every sandbox, and its wire protocol."""
