"""The farm that one command starts for itself."""
