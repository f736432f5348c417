"""The learning algorithms, a file each, and their parts. They know no tier: a tier supplies the networks."""
