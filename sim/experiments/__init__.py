"""Many runs at once, on local processes or on a Dask cluster: `compare` and `reproduce`."""
