"""What each view shows, worked out from records. No I/O."""
