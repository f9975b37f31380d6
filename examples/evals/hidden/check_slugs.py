from slugs import slugify

assert slugify("  Two   spaces ") == "two-spaces"
assert slugify("a/b?c=d") == "a-b-c-d"
assert slugify("Éclair") == "eclair"
