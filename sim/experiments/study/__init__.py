"""Studies: `file` reads one, `evidence` and `claims` judge its claims, and `page` shows them."""
