"""The measurements that scripts/bench takes."""
