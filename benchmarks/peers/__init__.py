"""What evalfarm is measured against."""
