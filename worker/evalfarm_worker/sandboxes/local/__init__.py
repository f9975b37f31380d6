"""Local sandboxes: bubblewrap for the namespaces, and slirp4netns for the way out."""
