"""From a project folder to a plan and a bundle."""
